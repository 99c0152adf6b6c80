# A play's variables are checked against the specification in the file beside the playbook.
- name: deploy
  hosts: all
  gather_facts: false
  validate_argspec: true
  vars: {release: 3}
  pre_tasks:
    - debug: {var: release}
- hosts: all
  gather_facts: false
  validate_argspec: deploy
  tasks:
    - debug: {msg: never shown}
