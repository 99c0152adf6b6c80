# A host that is under a group already is not changed by joining it.
- hosts: all
  gather_facts: false
  tasks:
    - group_by: {key: inner, parents: outer}
    - group_by: {key: outer}
