# The lookup removes the inner list from each item, and the filter keeps it.
- hosts: all
  gather_facts: false
  vars:
    users: [{name: a, keys: {public: [k1, k2]}}, {name: b}]
  tasks:
    - debug: {msg: "{{ item }}"}
      with_subelements: ["{{ users }}", keys.public, {skip_missing: true}]
    - debug: {msg: "{{ item }}"}
      loop: "{{ users | subelements('keys.public', skip_missing=true) }}"
    - debug: {msg: "{{ item }}"}
      with_subelements: ["{{ users }}", keys.public]
      ignore_errors: true
