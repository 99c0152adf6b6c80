# Where an imported role stands among the play's variables and handlers, and when it runs again.
- name: Listed roles come first, whatever they import
  hosts: all
  gather_facts: false
  roles: [outer, later, outer]
  tasks: &look
    - debug: {var: owner}
      changed_when: true
      notify: topic
  handlers: &handlers
    - name: The play's handler
      debug: {msg: play}
      listen: topic
- name: An imported role comes after what it imports
  hosts: all
  gather_facts: false
  pre_tasks:
    - import_role: {name: outer}
  tasks: *look
  handlers: *handlers
- name: A role's parameters beat the vars that it gives
  hosts: all
  gather_facts: false
  roles:
    - {role: wrapper, port: 80}
