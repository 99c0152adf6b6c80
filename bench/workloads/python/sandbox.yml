# Forty tasks whose modules are pure Python, for `bench/python`.
- hosts: fleet
  gather_facts: false
  tasks:
    - include_tasks: tasks.yml
      loop: [one, two, three, four, five]
      loop_control: {loop_var: word}
