# Every combination of the layers is a host, under parents named by the same templates.
- hosts: all
  gather_facts: false
  tasks:
    - debug:
        msg: "{{ [group_names, serves, groups.all] }}"
