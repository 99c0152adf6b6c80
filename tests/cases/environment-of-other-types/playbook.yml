# An environment that is no mapping is passed over, and so is a variable that needs ansible_env too early.
- hosts: all
  gather_facts: false
  ignore_errors: true
  vars:
    show: "env | grep ^ZZ | sort"
  tasks:
    - {shell: "{{ show }}", register: r, environment: false}
    - {shell: "{{ show }}", register: r, environment: ["ZZA=1", {ZZB: 2}, null, [], "{{ [{'ZZC': 3}] }}"]}
    - debug: {msg: "{{ r.stdout_lines }}"}
    - {shell: "{{ show }}", register: r, environment: {ZZA: null, ZZB: true, ZZC: [1, a], ZZD: "{{ omit }}", ZZE: "{{ ansible_env.HOME }}"}}
    - debug: {msg: "{{ r.stdout_lines }}"}
    - {shell: "{{ show }}", environment: {ZZA: "{{ missing }}"}}
