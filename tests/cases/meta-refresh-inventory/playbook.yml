# A host that a refresh no longer finds leaves the play, in this batch or a later one. A newcomer is only listed.
- hosts: nodes
  gather_facts: false
  serial: 2
  tasks:
    - lineinfile: {path: inventory.ini, regexp: "^n[13]$", state: absent}
      run_once: true
    - add_host: {name: late, groups: nodes}
    - block:
        - meta: refresh_inventory
        - debug:
            msg: "{{ [ansible_play_hosts | sort, ansible_play_hosts_all | sort, ansible_play_batch] }}"
      always:
        - debug: {msg: still here}
