# This passes, and with --check it fails.
- name: Look before changing
  hosts: web1
  gather_facts: false
  tasks:
    - name: Read the version
      ansible.builtin.command: echo 2
      register: version

    - name: Require the right one
      ansible.builtin.assert:
        that: version.stdout == "2"
