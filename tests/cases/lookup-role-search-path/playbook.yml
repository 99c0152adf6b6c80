# A role's files come before the playbook's, and fileglob stops at the first folder with a match.
- hosts: all
  gather_facts: false
  tasks:
    - include_role: {name: reader}
    - debug:
        msg:
          - >-
            {{ lookup('file', 'both.txt') }}
