# Merged keys come first and lose to the own keys of a mapping, the first merged mapping wins, and a repeated key keeps its last value.
- name: Anchors and merges
  hosts: all
  gather_facts: false
  vars:
    base: &base {a: 1, b: 1, c: "{{ 1 + 1 }}"}
    other: &other {b: 2, d: 2}
    merged:
      z: 0
      <<: [*other, *base]
      a: 3
    repeated: {k: 1, k: 2}
    copy: *base
  tasks:
    - name: Show
      debug:
        msg:
          - "{{ merged | dict2items }}"
          - "{{ repeated }}"
          - "{{ copy }}"
    - &task
      name: An anchored task
      debug: {msg: first}
    - <<: *task
      name: A merged task
