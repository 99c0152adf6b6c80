# A group is written as a tuple, and any other tuple as a list.
- hosts: all
  gather_facts: false
  vars: {people: [{name: "{{ 'a' }}", team: 1}]}
  tasks:
    - debug: {msg: "<{{ {'teams': people | groupby('team')} }}> <{{ (1, [2]) }}>"}
    - debug: {msg: "{{ people | groupby('team') }}"}
