# What a lookup reads is never evaluated as a template.
- hosts: all
  gather_facts: false
  tasks:
    - set_fact: {read: "{{ lookup('file', 'braces.txt') }}"}
    - debug:
        msg:
          - >-
            {{ read }}
          - >-
            {{ lookup('pipe', 'cat files/braces.txt') }}
          - >-
            {{ lookup('vars', 'read') }}
          - >-
            {{ lookup('ini', 'key', file='braces.ini') }}
          - >-
            {{ (lookup('file', 'braces.txt') | to_json | from_json) ~ '!' }}
    - debug: {msg: "{{ item }}"}
      with_file: [braces.txt]
    - debug: {msg: "{{ item }}"}
      with_lines: cat files/braces.txt
    - debug: {msg: "{{ item }}"}
      with_items: ["{{ read }}"]
