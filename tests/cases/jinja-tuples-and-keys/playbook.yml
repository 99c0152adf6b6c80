# Tuples become lists in a result, keys keep their types, and keys are not rendered.
- name: Tuples and keys
  hosts: all
  gather_facts: false
  vars:
    ports: {80: http, 443: https}
    literal: {"{{ x }}": 1}
    pod: {items: [1]}
    people: [{team: a}, {team: b}, {team: a}]
  tasks:
    - name: Show
      debug:
        msg:
          - "{{ ports.items() }}"
          - "text {{ ports | dictsort }}"
          - "{{ ports[80] }}"
          - "{{ ports['80'] | default('not a string') }}"
          - "{{ literal }}"
          - "{{ 'a=b'.partition('=') }}"
          - "{{ pod['items'] }}"
          - "{{ 80 in (80, 443) }}"
          - "{% for team, members in people | groupby('team') %}{{ team }}{{ members | length }}{% endfor %}"
          - "{{ people | groupby('team') | map(attribute='grouper') }}"
    - name: A method wins over a key
      debug:
        msg: "{{ pod.items }}"
      ignore_errors: true
