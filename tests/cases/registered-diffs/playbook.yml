# The shape of `diff` in registered results, with and without diff mode.
- hosts: all
  gather_facts: false
  tasks:
    - file: {path: out, state: directory}
    - include_tasks: edits.yml
      loop: [false, true]
