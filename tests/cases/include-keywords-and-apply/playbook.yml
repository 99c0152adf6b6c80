# An import hands down its keywords. An include hands down only its vars, its apply and its surroundings.
- hosts: all
  gather_facts: false
  tasks:
    - set_fact: {go: true, colour: fact}
    - import_tasks: stop.yml
      when: go
      vars: {colour: import}
    - set_fact: {go: true}
    - include_tasks: stop.yml
      when: go
      vars: {colour: include}
    - include_tasks:
        file: fails.yml
        apply:
          ignore_errors: true
          when: item != 'b'
          vars: {size: "{{ item }} applied"}
      loop: [a, b]
    - ignore_errors: true
      block:
        - include_tasks: fails.yml
        - fail:
          ignore_errors: "{{ omit }}"
    - block:
        - include_tasks: fails.yml
          ignore_errors: true
      rescue:
        - debug: {msg: not handed down}
