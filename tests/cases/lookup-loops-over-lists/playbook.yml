# How each with_* loop flattens its terms.
- hosts: all
  gather_facts: false
  tasks:
    - debug: {msg: "{{ item }}"}
      with_items: [a, [b, [c]], {d: 1}]
    - debug: {msg: "{{ item }}"}
      with_items: single
    - debug: {msg: "{{ item }}"}
      with_list: [[a, b], c]
    - debug: {msg: "{{ item }}"}
      with_indexed_items: [a, [b, c]]
    - debug: {msg: "{{ item }}"}
      with_nested: [[a, b], [[1, 2], 3]]
    - debug: {msg: "{{ item }}"}
      with_together: [[a, b], [1]]
    - debug: {msg: "{{ item }}"}
      with_flattened: [[a, [b, [c]]], d]
    - debug: {msg: "{{ item }}"}
      with_dict: {a: 1, b: [2]}
    - debug: {msg: "{{ item }}"}
      with_random_choice: [only]
    - debug: {msg: "{{ item }}"}
      with_items: []
