- hosts: one
  gather_facts: false
  tasks:
    - set_fact: {chosen: {two: true}}

- hosts: "{{ hostvars.one.chosen }}"
  gather_facts: false
  tasks:
    - debug:
