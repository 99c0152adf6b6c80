# The application starts before the database has been restarted.
- name: Set up
  hosts: web1
  gather_facts: false
  roles: [database, application]
