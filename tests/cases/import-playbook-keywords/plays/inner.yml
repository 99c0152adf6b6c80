- hosts: all
  gather_facts: false
  vars: {colour: own}
  tasks:
    - debug: {msg: "{{ colour }} in {{ playbook_dir | basename }}"}
