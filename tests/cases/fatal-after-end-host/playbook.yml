# A fatal error ends the playbook, also for a host that had left the play.
- hosts: all
  gather_facts: false
  any_errors_fatal: true
  tasks:
    - meta: end_host
      when: inventory_hostname == 'n1'
    - fail:
      when: inventory_hostname == 'n2'
- hosts: all
  gather_facts: false
  tasks:
    - debug: {msg: never}
