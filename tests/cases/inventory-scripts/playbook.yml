# One script gives every host's variables at once, and the other is asked for each host.
- hosts: all
  gather_facts: false
  tasks:
    - debug:
        msg: "{{ [made, own | default('none'), group_names] }}"
