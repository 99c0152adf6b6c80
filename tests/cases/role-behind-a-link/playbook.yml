# A role's path is where its link leads. Lookups that give paths take `..` out of them.
- hosts: all
  gather_facts: false
  roles: [web]
