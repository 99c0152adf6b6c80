# `group_by` gives the implicit localhost a group, but only `add_host` makes it one of `all`.
- hosts: localhost
  gather_facts: false
  tasks:
    - group_by: {key: controllers}
    - debug:
        msg: "{{ [groups.all, groups.controllers, hostvars | list] }}"
- hosts: controllers
  gather_facts: false
  tasks:
    - debug: {msg: the controller}
- hosts: all:!n1
  gather_facts: false
  tasks:
    - debug: {msg: a node}
    - add_host: {name: localhost}
    - debug: {var: groups.all | sort}
