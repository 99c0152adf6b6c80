# A host that fails leaves the list after the task, and not while others are still at it.
- hosts: all
  gather_facts: false
  tasks:
    - debug: {msg: "{{ ansible_play_hosts }}"}
      when: inventory_hostname != 'n1' or missing
    - debug: {msg: "{{ ansible_play_hosts }}"}
