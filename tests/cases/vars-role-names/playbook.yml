- hosts: all
  gather_facts: false
  roles: [web, web, {role: web, port: 81}]
  tasks:
    - import_role: {name: web}
    - include_role: {name: web, public: true}
    - name: A role is named once for each use, except among all roles
      debug: {msg: "{{ [role_names, ansible_play_role_names, ansible_role_names] }}"}
