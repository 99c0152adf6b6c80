# Open slices, wildcards over groups, spaces as separators, a host that hides a group, and the implicit localhost.
- hosts: web[2:]
  gather_facts: false
  tasks: &show
    - debug:
        msg: "{{ [ansible_play_hosts, group_names] }}"
      run_once: true
- hosts: web[:1]
  gather_facts: false
  tasks: *show
- hosts: web*:!w[0-9]x:!w2
  gather_facts: false
  tasks: *show
- hosts: db w1
  gather_facts: false
  tasks: *show
- hosts: d1
  gather_facts: false
  tasks: *show
- hosts: top
  gather_facts: false
  tasks: *show
- hosts: ungrouped,localhost
  gather_facts: false
  tasks: *show
- hosts: '&web'
  gather_facts: false
  tasks: *show
- hosts: all:!top
  gather_facts: false
  tasks: *show
- hosts: w?:&~.*[24]
  gather_facts: false
  tasks: *show
- hosts: 127.0.0.1
  gather_facts: false
  tasks: *show
