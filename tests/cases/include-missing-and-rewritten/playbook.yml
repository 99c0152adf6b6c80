# A missing file or role fails only its hosts, and a file that is written during the play is read afresh.
- hosts: all
  gather_facts: false
  tasks:
    - block:
        - include_tasks: nowhere.yml
      rescue:
        - include_role: {name: nobody}
          when: false
    - block:
        - include_role: {name: nobody}
      rescue:
        - debug: {msg: rescued}
    - include_tasks: write.yml
      loop: [1, 2]
