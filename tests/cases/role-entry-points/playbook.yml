# The *_from arguments choose files, and a main folder of variables is read in order.
- hosts: all
  gather_facts: false
  vars:
    flavour: other
  roles: [app]
  tasks:
    - import_role:
        name: app
        tasks_from: "{{ flavour }}"
        vars_from: other.yaml
        defaults_from: other
        handlers_from: other
    - include_role: name=app tasks_from=deep/down
