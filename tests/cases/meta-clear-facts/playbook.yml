# A cacheable fact is both a fact and a variable, and clear_facts removes only the fact.
- hosts: all
  gather_facts: false
  tasks:
    - set_fact:
        ansible_colour: red
        size: 2
        cacheable: true
    - debug:
        msg: "{{ ansible_facts }}"
    - meta: clear_facts
    - meta: refresh_inventory
    - meta: reset_connection
    - debug:
        msg: "{{ [ansible_facts, ansible_colour, size] }}"
