# The nearest entry for a module replaces outer ones whole, under any spelling, and the task's arguments win.
- hosts: all
  gather_facts: false
  vars: {word: play}
  module_defaults:
    ansible.builtin.debug: {msg: "{{ word }}"}
    group/acme.tools.talkers: {msg: group}
  tasks:
    - debug:
    - debug: msg=task
    - debug:
      module_defaults:
        debug: {verbosity: 0}
    - module_defaults:
        - debug: "{{ {'msg': 'block'} }}"
      block:
        - include_tasks: say.yml
    - debug:
      vars: {word: task variable}
