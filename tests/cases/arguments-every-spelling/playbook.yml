# key=value text, free-form commands, args, action and whole templates, and which of them wins.
- hosts: all
  gather_facts: false
  vars:
    all_arguments: {msg: from a template}
    module: debug
  tasks:
    - debug: msg="two  words \"quoted\"\tand a=b"
    - debug: msg={{ ['a b', "c"] | join(' ') }}
    - debug: >
        msg='folded'
        verbosity=0
    - debug: msg=inline
      args: {msg: loses}
    - debug:
      args: "{{ all_arguments }}"
    - debug: "{{ all_arguments }}"
    - action: debug msg=action
    - action: "{{ 'set_fact' }} made=templated"
    - debug: var=made
    - local_action: {module: debug, msg: local}
    - set_fact: a=1 b=yes {{ module }}_c="{{ 1 + 1 }}"
    - debug: {msg: "{{ [a, b, debug_c] }}"}
    - shell: A=1;  echo "$A  $PWD" x=y chdir=/
      register: inline
    - shell: |
        cat <<END
        a
         b
          c
        END
      register: lines
    - debug: {msg: "{{ [inline.stdout, lines.stdout_lines] }}"}
