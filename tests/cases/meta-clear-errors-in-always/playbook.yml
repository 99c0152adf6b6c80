# Errors that are cleared in an always section let the failed host go on after the block.
- hosts: all
  gather_facts: false
  tasks:
    - block:
        - fail:
          when: inventory_hostname == 'n1'
      always:
        - meta: clear_host_errors
    - name: After the block
      debug:
