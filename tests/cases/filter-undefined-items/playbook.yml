# Which filters pass an undefined item on, and which become undefined themselves.
- hosts: all
  gather_facts: false
  vars:
    users: [{name: a, shell: zsh}, {name: b, home: "{{ missing }}"}]
    broken: {a: "{{ missing }}"}
    nested: {a: {deep: "{{ missing }}"}}
  tasks:
    - debug:
        msg:
          - >-
            {{ users | map(attribute='shell') | select('defined') }}
          - >-
            {{ users | map(attribute='shell') | map('default', 'sh') }}
          - >-
            {{ users | map(attribute='shell') | list | default('none') }}
          - >-
            {{ users | map(attribute='name') }}
          - >-
            {{ users | selectattr('shell', 'defined') | map(attribute='name') }}
          - >-
            {{ users | length }}
          - >-
            {{ broken | dict2items | default('none') }}
          - >-
            {{ (nested | combine({'b': 2})).b }}
          - >-
            {{ true | ternary('chosen', missing) }}
