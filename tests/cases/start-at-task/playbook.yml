# --start-at-task passes over earlier plays and tasks, and takes a pattern.
- hosts: all
  gather_facts: false
  tasks:
    - debug:

- hosts: all
  gather_facts: false
  pre_tasks:
    - name: Before
      debug:
  tasks:
    - block:
        - name: Also before
          debug:
        - name: Resume here
          debug:
      always:
        - name: Always
          debug:

- hosts: all
  gather_facts: false
  tasks:
    - name: Later play
      debug:
