- hosts: all
  gather_facts: false
  tasks:
    - name: A string of the playbook looks beside the playbook first
      debug: {msg: "{% include 'part.j2' %}"}
