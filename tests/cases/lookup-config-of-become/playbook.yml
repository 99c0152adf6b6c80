- hosts: all
  gather_facts: false
  tasks:
    - debug:
        msg: "{{ query('config', 'become_user', 'become_exe', 'become_flags', plugin_type='become', plugin_name=item) }}"
      loop: [sudo, su]
