# A template extends another, fills its blocks and calls the parent block.
- name: Inheritance
  hosts: all
  gather_facts: false
  vars:
    port: 80
  tasks:
    - name: Make the output folder
      file: {path: "{{ playbook_dir }}/out", state: directory}
      run_once: true
    - name: Render
      template:
        src: site.j2
        dest: "{{ playbook_dir }}/out/site.txt"
