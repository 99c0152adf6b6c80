# Handlers of listed, imported and included roles come in a fixed order, and keep their role's keywords.
- hosts: all
  gather_facts: false
  vars: {enabled: true}
  pre_tasks:
    - import_role: {name: a}
  roles:
    - b
    - {role: f, when: enabled}
  tasks:
    - include_role: {name: c}
    - import_role: {name: d}
    - set_fact: {enabled: false}
      changed_when: true
      notify: topic
  post_tasks:
    - import_role: {name: e}
  handlers:
    - {name: own, listen: topic, debug: {msg: own}}
