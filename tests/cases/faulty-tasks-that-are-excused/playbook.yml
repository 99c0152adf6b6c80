# Wrong parameters and broken templates do not stop a play that never reaches them or forgives them.
- hosts: nobody
  gather_facts: false
  tasks:
    - ping: {wrong: 1}
- hosts: all
  gather_facts: false
  vars: {nothing: []}
  tasks:
    - {ping: {wrong: 1}, when: false}
    - {ping: {wrong: 1}, tags: never}
    - {ping: {wrong: 1}, ignore_errors: true}
    - {ping: {wrong: 1}, failed_when: false}
    - {ping: {wrong: 1}, loop: "{{ nothing }}"}
    - ping: {wrong: "{{ omit }}"}
    - debug: {msg: "{{ 1 | no_such_filter if false else 2 }}"}
    - block:
        - debug: {msg: "{{ broken"}
      rescue:
        - debug: stray text
          when: false
    - meta: end_play
    - ping: {wrong: 1}
  handlers:
    - {name: unused, ping: {wrong: 1}}
