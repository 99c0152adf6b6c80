# An unreachable host is not rescued, can be excused, stays out of later plays and decides the exit code.
- hosts: all
  gather_facts: false
  tasks:
    - name: Excused
      command: "true"
      ignore_unreachable: true
      register: tried
    - debug:
        msg: "{{ [tried is unreachable, tried is failed] }}"
    - block:
        - name: Not excused
          command: "true"
          loop: [1, 2]
          ignore_errors: true
      rescue:
        - debug:
      always:
        - debug:
            msg: "{{ [ansible_play_hosts, ansible_play_hosts_all] }}"

- hosts: all
  gather_facts: false
  tasks:
    - fail:
      when: inventory_hostname == 'n2'
