# A default that the task replaces is not rendered.
- hosts: n1
  gather_facts: false
  module_defaults:
    debug:
      msg: "{{ set_later }}"
  tasks:
    - debug: {msg: its own}
    - set_fact: {set_later: the default}
    - debug:
