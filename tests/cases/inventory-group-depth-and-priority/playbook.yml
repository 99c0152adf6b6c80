# Deeper groups win, then the higher priority, then the later name; any group_vars file beats any inline group variable.
- hosts: all
  gather_facts: false
  tasks:
    - debug:
        msg: "{{ [depth, priority, name_order, file, group_names, ansible_group_priority | default('not a variable')] }}"
