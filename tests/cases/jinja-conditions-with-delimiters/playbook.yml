# A condition may be wrapped in delimiters or hold them in a string, but computed text is never evaluated.
- name: Conditions with delimiters
  hosts: all
  gather_facts: false
  vars:
    n: 5
    word: up
    which: n
    rule: n > 1
    rules: [n > 1, word == "up"]
    foreign: !unsafe n > 1
  tasks:
    - name: Wrapped
      debug: {msg: ran}
      when: "{{ n == 5 }}"
    - name: Folded
      debug: {msg: ran}
      when: >
        {{ n == 6 }}
    - name: An expression in a variable
      debug: {msg: ran}
      when: "{{ rule }}"
    - name: In a string
      debug: {msg: ran}
      when: "'{{ word }}' in ['up', 'down']"
    - name: Half wrapped
      debug: {msg: ran}
      when: "{{ n }} == 5"
      ignore_errors: true
    - name: Computed
      debug: {msg: ran}
      when: "{{ n }} == {{ n }}"
      ignore_errors: true
    - name: Unsafe
      debug: {msg: ran}
      when: "{{ foreign }}"
      ignore_errors: true
    - name: Empty
      debug: {msg: ran}
      when: ""
      ignore_errors: true
    - name: A list of expressions
      assert:
        that: "{{ rules }}"
    - name: In a lookup
      debug:
        msg:
          - "{{ lookup('vars', '{{ which }}') }}"
          - "{{ '{{ n }}' }}"
