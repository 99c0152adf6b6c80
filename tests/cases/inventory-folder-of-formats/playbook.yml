# A folder's YAML, TOML, JSON and INI files merge in the order of their names, and other files are left out.
- hosts: all
  gather_facts: false
  tasks:
    - debug:
        msg: "{{ [level, url, group_names, groups.all] }}"
