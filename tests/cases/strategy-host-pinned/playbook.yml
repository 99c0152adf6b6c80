# With one fork, host_pinned takes each host through the whole play, handlers included, before the next.
- hosts: all
  gather_facts: false
  strategy: host_pinned
  tasks:
    - name: First
      debug:
      changed_when: true
      notify: done
    - block:
        - name: Second
          fail:
          when: inventory_hostname == 'n1'
      rescue:
        - name: Rescue
          debug:
  handlers:
    - name: done
      debug:
