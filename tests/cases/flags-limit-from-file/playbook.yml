# A limit file and an exclusion narrow every play, the implicit localhost included, but not the groups.
- hosts: all
  gather_facts: false
  tasks: &show
    - debug:
        msg: "{{ [ansible_play_hosts, group_names] }}"
      run_once: true
- hosts: localhost
  gather_facts: false
  tasks: *show
- hosts: web[1:]
  gather_facts: false
  tasks: *show
