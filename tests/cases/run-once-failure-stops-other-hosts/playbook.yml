# A run_once task that fails stops the whole batch, even the hosts that never came to it.
- hosts: all
  gather_facts: false
  tasks:
    - include_tasks: migrate.yml
      when: inventory_hostname == 'n1'
    - name: Start the new version
      debug:
