# Every kind of line in the default output. The .txt files are what ansible-core 2.21 printed.
- hosts: nothing

- name: Lines of every kind, ünïcode and 日本語 too
  hosts: all
  gather_facts: false
  tasks:
    - debug: {msg: "héllo\nthere"}
    - debug: {var: item}
      loop: [1, {a: b}]
    - debug: {msg: hidden, verbosity: 2}
    - assert: {that: true}
    - assert: {that: true, quiet: true}
      loop: [1]
    - name: A name that is so long that there is no room left on the line for the stars
      assert: {that: false}
      ignore_errors: true

    - fail: {msg: "item {{ item }}"}
      loop: [1, 2]
      when: item == 1
      ignore_errors: true
    - debug:
      loop: []
    - debug: {msg: secret}
      no_log: true
      loop: [1]
    - set_fact: {answer: 42}
      delegate_to: localhost
      changed_when: true
      notify: Handler
    - include_tasks: included.yml
      loop: [a]
    - block:
        - fail:
      rescue:
        - set_stats: {data: {rescues: 1}}
  handlers:
    - name: Handler
      debug: {msg: [handled, {deep: [1.5, null]}]}
