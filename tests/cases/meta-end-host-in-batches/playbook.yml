# Later batches list a host that `end_host` excused from an earlier one.
- hosts: nodes
  gather_facts: false
  serial: 2
  tasks:
    - meta: end_host
      when: inventory_hostname == 'n1'
    - debug: {var: ansible_play_hosts}
