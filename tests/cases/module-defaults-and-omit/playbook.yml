# Defaults for a module are replaced by inner ones, and omit falls back to the default or the outer keyword.
- hosts: all
  gather_facts: false
  ignore_errors: true
  module_defaults:
    debug:
      msg: of the play
  environment:
    OUTER: play
    BOTH: play
  tasks:
    - debug:
    - block:
        - debug:
            msg: "{{ omit }}"
      module_defaults:
        ansible.builtin.debug:
          msg: of the block
    - fail:
      ignore_errors: "{{ omit }}"
    - shell: echo $OUTER $BOTH $FLAG
      environment:
        BOTH: task
        FLAG: true
      register: said
    - debug:
        msg: "{{ said.stdout }}"
