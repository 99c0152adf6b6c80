# What is written as a number or a date is never taken for a string. Ansible's own tags mean nothing in data.
- hosts: all
  gather_facts: false
  ignore_errors: true
  tasks:
    - debug: {msg: "{{ item | from_yaml is string }}"}
      loop:
        - "2021-02-29"
        - "'2021-02-29'"
        - "2021-2-29"
        - "0000-01-01"
        - "2020-01-02 03:04:60"
        - "2020-01-02 03:04:05 +24:00"
        - "0x_"
        - "1234-5678"
        - "!unsafe a"
        - "!vault a"
    - debug: {msg: "{{ ('9' * 30000) | from_yaml is string }}"}
    - debug: {msg: "{{ '{true: a, 1.0: b}' | from_yaml | string }}"}
    - debug: {msg: "{{ ['2021-02-29', '0x_', '2021-2-29'] | to_yaml }}"}
