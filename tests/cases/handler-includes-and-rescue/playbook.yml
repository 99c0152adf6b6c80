# A handler can include tasks, and one that fails at a flush inside a block is rescued.
- hosts: all
  gather_facts: false
  vars:
    suffix: named
  tasks:
    - debug:
      changed_when: true
      notify: [more, "lately {{ suffix }}", risky]
    - block:
        - meta: flush_handlers
        - name: After the flush
          debug:
      rescue:
        - name: Rescued
          debug:
  handlers:
    - name: more
      include_tasks: more.yml
    - name: "lately {{ suffix }}"
      debug:
      run_once: true
    - name: risky
      fail:
      when: inventory_hostname == 'n1'
    - name: follower
      listen: risky
      debug:
