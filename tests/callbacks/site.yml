# What tests/e2e/callbacks runs with playbox and with Ansible, to compare what each reports.
- name: Roll out é <&>
  hosts: web
  gather_facts: false
  vars: {ara_playbook_name: rollout}
  roles: [web]
  tasks:
    - name: Loop
      assert: {that: item != 2}
      loop: [1, 2, 3]
      when: item != 3
      ignore_errors: true
    - name: Labels
      debug: {var: item}
      with_items: [x]
      loop_control: {label: "L{{ item }}"}
    - name: Nothing
      debug: {msg: never}
      loop: []
    - name: Hidden
      debug: {msg: "{{ item }}"}
      loop: [hunter22]
      no_log: true
    - name: Folder
      file: {path: "{{ playbook_dir }}/out-{{ inventory_hostname }}", state: directory}
      check_mode: true
      diff: true
      when: inventory_hostname == 'a'
    - include_tasks: more.yml
    - include_tasks: more.yml
      loop: [p]
    - meta: flush_handlers
    - block:
        - name: EXPECTED FAILURE
          fail: {msg: boom}
      rescue:
        - set_fact: {rescued: true}
    - set_stats: {data: {count: 1}}
    - set_stats: {data: {own: true}, per_host: true}
  handlers:
    - name: Announce
      debug: {msg: announced}

- hosts: [a, b]
  gather_facts: false
  serial: 1
  tasks:
    - name: Last
      fail: {msg: the end}
      when: inventory_hostname == 'b'
