- hosts: all
  gather_facts: false
  roles: [helper]
  tasks:
    - debug: {msg: "{{ playbook_dir | basename }}"}
