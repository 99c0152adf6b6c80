# In a role an import prefers its own folder and an include the role's; in a play both prefer their own.
- hosts: all
  gather_facts: false
  roles: [app]
  tasks:
    - include_tasks: steps/first.yml
