# Folders go by their paths as text, and a role's own main.yml is read like any other file.
- hosts: n1
  gather_facts: false
  roles: [app]
