# The second batch makes the folder again, and fails.
- name: Roll out
  hosts: web
  serial: 2
  gather_facts: false
  tasks:
    - name: Make the folder for the release
      ansible.builtin.command: mkdir {{ playbook_dir }}/out
      run_once: true
