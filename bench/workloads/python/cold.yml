# One task whose module is Python, for `bench/python`.
- hosts: fleet
  gather_facts: false
  tasks:
    - community.general.git_config: {name: alias.one, value: status, scope: global}
