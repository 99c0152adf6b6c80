# hash_behaviour merges the layers, precedence reorders them, and force_valid_group_names renames groups.
- hosts: all
  gather_facts: false
  tasks:
    - debug:
        msg: "{{ [app, winner, group_names] }}"
