# A lookup sees `omit` in its place, and it is dropped only from the items.
- hosts: one
  gather_facts: false
  vars:
    settings: {port: "{{ port | default(omit) }}", user: shop}
    names: [a, b]
    nothing: "{{ omit }}"
  tasks:
    - debug: {var: item}
      with_dict: "{{ settings }}"
    - debug: {var: item}
      with_together: [["{{ omit }}", 1], [a, b]]
    - debug: {var: item}
      with_indexed_items: ["{{ omit }}", 1]
    - debug: {var: item}
      with_items: ["{{ omit }}", 1]
    - debug: {var: item}
      with_items: "{{ omit }}"
      ignore_errors: true
    - debug: {var: nothing}
    - name: A block scalar's line break is not part of the term
      debug: {msg: "<{{ item }}>"}
      with_items: >
        first {{ names[0] }}
    - debug: {var: item}
      with_items: |
        {{ names }}
