# What a dependency, its parent, an included role and the play see of each other's defaults, vars and parameters.
- hosts: all
  gather_facts: false
  vars:
    view: "{{ [a | default('-'), b | default('-'), c | default('-'), given | default('-'), param | default('-'), own | default('-')] }}"
  roles:
    - role: parent
      param: from the play
      vars:
        given: from the play
        b: given
  tasks:
    - debug: {var: view}
