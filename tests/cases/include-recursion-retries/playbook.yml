# A file may include itself to try a block again.
- hosts: all
  gather_facts: false
  tasks:
    - include_tasks: attempt.yml
