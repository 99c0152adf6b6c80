# A folder hides a file of the same name, its files apply in order, and the playbook's files beat the inventory's.
- hosts: all
  gather_facts: false
  tasks:
    - debug:
        msg: "{{ [order, side, only_there, nested, hidden | default('unread'), inventory_file | basename] }}"
