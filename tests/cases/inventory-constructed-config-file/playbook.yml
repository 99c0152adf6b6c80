# A plugin's file may end in `.config`, and a key that is `omit` makes no group.
- hosts: n1
  gather_facts: false
  tasks:
    - debug: {var: group_names}
