# Pairs are strings, JSON and files keep their types, values are templates, and the last one wins.
- hosts: all
  gather_facts: false
  tasks:
    - debug:
        msg: "{{ [count, words, typed, from_file, last, made] }}"
