# hostvars holds a host's own variables, rendered for that host, and not those of the play.
- hosts: all
  gather_facts: false
  vars:
    of_play: 1
  tasks:
    - set_fact:
        learnt: "{{ inventory_hostname | upper }}"
    - debug:
        msg:
          - "{{ hostvars.n2.greeting }}"
          - "{{ 'of_play' in hostvars.n2 }}"
          - "{{ hostvars.n2.extra }}"
          - "{{ hostvars | list }}"
          - "{{ hostvars.localhost.inventory_hostname }}"
          - "{{ hostvars.nobody is defined }}"
          - "{{ hostvars.n2.group_names }}"
      run_once: true
