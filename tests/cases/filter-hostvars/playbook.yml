# extract, json_query and seeded random across hosts.
- hosts: all
  gather_facts: false
  tasks:
    - set_fact: {address: "{{ '10.0.0.0/24' | ansible.utils.nthhost(inventory_hostname[1:] | int) }}"}
    - debug:
        msg:
          - >-
            {{ groups.nodes | map('extract', hostvars, 'address') | join(',') }}
          - >-
            {{ hostvars | dict2items | map(attribute='value.address') | sort }}
          - >-
            {{ hostvars | community.general.json_query('*.address') | sort }}
          - >-
            {{ 60 | random(seed=inventory_hostname) }}
          - >-
            {{ groups.nodes | shuffle(seed=inventory_hostname) }}
          - >-
            {{ query('inventory_hostnames', 'nodes:!n2') }}
