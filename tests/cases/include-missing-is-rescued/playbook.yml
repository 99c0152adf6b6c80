# A missing file or role, or a file that is no list, fails only its hosts; the recap counts it even if rescued.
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
    - block:
        - include_tasks: map.yml
      rescue:
        - import_tasks: nothing.yml
        - import_role: {name: hollow}
