# In check mode, a new user's groups need not exist yet. Those of an existing user must.
- hosts: all
  gather_facts: false
  check_mode: true
  tasks:
    - group: {name: case_group}
    - user: {name: case_user, group: case_group, groups: [case_other]}
    - user: {name: root, groups: [case_group], append: true}
      ignore_errors: true
