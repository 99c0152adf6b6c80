# omit is dropped from lists, dictionaries and arguments, and is empty in text.
- name: Omit
  hosts: all
  gather_facts: false
  vars:
    options: {a: "{{ omit }}", b: 1}
  tasks:
    - name: Dropped
      debug:
        msg:
          - "{{ [1, omit] }}"
          - "{{ options }}"
          - "{{ options | length }}"
          - "a{{ omit }}b"
          - "{{ omit }}"
          - "{{ options.a == omit }}"
          - "{{ options | dict2items | rejectattr(\"value\", \"eq\", omit) | items2dict }}"
    - name: The whole argument
      debug:
        msg: "{{ absent | default(omit) }}"
