# An inner always runs before the outer rescue, and a failure in an inner rescue is rescued outside.
- hosts: all
  gather_facts: false
  tasks:
    - block:
        - block:
            - name: Inner step
              fail:
              when: inventory_hostname == 'n1'
          always:
            - name: Inner always
              debug:
                msg: "{{ ansible_play_hosts }}"
        - block:
            - name: Second step
              fail:
          rescue:
            - name: Inner rescue
              fail:
              when: inventory_hostname == 'n2'
      rescue:
        - name: Outer rescue
          debug:
            msg: "{{ ansible_failed_task.name }}"
      always:
        - name: Always fails for one
          fail:
          when: inventory_hostname == 'n3'
    - name: Left
      debug:
        msg: "{{ ansible_play_batch }}"
