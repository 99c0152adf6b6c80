# Composed variables feed the groups, names are made valid, and without strict a failing expression skips that host.
- hosts: all
  gather_facts: false
  tasks:
    - debug:
        msg: "{{ [group_names, threads | default('none')] }}"
