- hosts: node1
  gather_facts: false
  vars: {word: hello, salute: "{{ word }}", ansible_remote_tmp: /tmp}
  roles: [acting]
  tasks:
    - import_tasks: save.yml
