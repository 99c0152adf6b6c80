# Includes are found in the role and beside the playbook, lose their last newline, and imports see variables only with context.
- name: Includes and imports
  hosts: all
  gather_facts: false
  vars:
    port: 80
  tasks:
    - name: Make the output folder
      file: {path: "{{ playbook_dir }}/out", state: directory}
    - import_role: {name: web}
