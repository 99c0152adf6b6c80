# Tests of registered results.
- hosts: all
  gather_facts: false
  tasks:
    - {command: "true", register: ran}
    - {command: "false", register: broke, ignore_errors: true}
    - {command: "true", register: passed_over, when: false}
    - {command: "true", register: looped, loop: [1, 2], changed_when: item == 2}
    - debug:
        msg:
          - >-
            {{ [ran, broke, passed_over, looped] | select('changed') | length }}
          - >-
            {{ [ran, broke, passed_over, looped] | select('failed') | length }}
          - >-
            {{ [ran, broke, passed_over, looped] | select('succeeded') | length }}
          - >-
            {{ [ran, broke, passed_over, looped] | select('skipped') | length }}
          - >-
            {{ [ran, broke, passed_over, looped] | select('finished') | length }}
          - >-
            {{ [ran, broke, passed_over, looped] | select('unreachable') | length }}
