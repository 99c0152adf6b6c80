# The lookup includes from the template's own folder first. The module tries that folder last, for lookups too.
- hosts: all
  gather_facts: false
  roles: [site]
