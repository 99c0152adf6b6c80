# The spellings of with_sequence.
- hosts: all
  gather_facts: false
  vars:
    last: 4
  tasks:
    - debug: {msg: "{{ item }}"}
      with_sequence: start=0 end={{ last }} stride=2 format=web%02d
    - debug: {msg: "{{ item }}"}
      with_sequence: count=2
    - debug: {msg: "{{ item }}"}
      with_sequence: count=0
    - debug: {msg: "{{ item }}"}
      with_sequence: 10-20/5:%x
    - debug: {msg: "{{ item }}"}
      with_sequence: start=2 end=1 stride=-1
    - debug: {msg: "{{ item }}"}
      with_sequence: start=2 end=1
      ignore_errors: true
