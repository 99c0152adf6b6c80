# end_role leaves a role, and its always section, for one host.
- hosts: all
  gather_facts: false
  roles: [early]
  tasks:
    - meta: noop
    - name: Both are back
      debug:
