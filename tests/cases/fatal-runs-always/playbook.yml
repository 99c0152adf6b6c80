# With any_errors_fatal every host runs the always section, and then the playbook ends.
- hosts: all
  gather_facts: false
  any_errors_fatal: true
  tasks:
    - name: Excused
      fail:
      ignore_errors: true
    - block:
        - name: One fails
          fail:
          when: inventory_hostname == 'n2'
        - name: Never reached
          debug:
      always:
        - name: Tidy up
          debug:
    - name: Not reached either
      debug:

- hosts: all
  gather_facts: false
  tasks:
    - debug:
