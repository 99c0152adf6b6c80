# A role's variables are checked against its argument spec before its tasks run.
- hosts: all
  gather_facts: false
  tasks:
    - include_role:
        name: sized
      vars:
        size: "3"
    - block:
        - include_role:
            name: sized
          vars:
            colour: green
      rescue:
        - debug:
            msg: "{{ ansible_failed_result.argument_errors | length }}"
