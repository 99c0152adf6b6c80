- hosts: node1
  gather_facts: false
  vars: {ansible_remote_tmp: /tmp}
  roles: [own]
  tasks:
    - import_tasks: save.yml
