# Roles are found by roles_path, by a path, beside their dependant, and in collections by full or short name.
- hosts: all
  gather_facts: false
  collections: [acme.tools]
  roles:
    - shared
    - elsewhere/team/first
    - helper
    - acme.tools.web
- import_playbook: acme.tools.deploy
