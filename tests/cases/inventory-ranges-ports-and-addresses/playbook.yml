# Ranges pad, step and multiply; a port is split off, also from an IPv6 address in brackets.
- hosts: first
  gather_facts: false
  tasks:
    - debug:
        msg: "{{ [groups.all, groups.ungrouped, groups.all | map('extract', hostvars) | map(attribute='ansible_port', default=0) | list, groups.all | map('extract', hostvars, 'inventory_hostname_short') | list] }}"
