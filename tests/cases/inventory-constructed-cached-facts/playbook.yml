- hosts: one
  gather_facts: false
  tasks:
    - set_fact: {colour: red, cacheable: true}
    - meta: refresh_inventory
    - debug: {msg: "{{ groups.colour_red }}"}
