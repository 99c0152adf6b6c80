# A role that is included twice brings its handler twice, yet the handler runs once.
- hosts: all
  gather_facts: false
  tasks:
    - include_role:
        name: web
      loop: [1, 2]
    - name: Conditional flush
      meta: flush_handlers
      when: false
    - name: Each item notifies if any changed
      debug:
      changed_when: item == 'first'
      notify: "{{ item }}"
      loop: [first, second]
  handlers:
    - name: second
      debug:
    - name: first
      debug:
