# `omit` and a written empty name mean no delegate. A delegated task sees its delegate's variables.
- hosts: n1
  gather_facts: false
  tasks:
    - debug: {msg: ran}
      delegate_to: "{{ leader | default(omit) }}"
    - debug: {msg: ran}
      delegate_to: ""
    - debug:
        msg: "{{ ansible_delegated_vars | list }} {{ ansible_delegated_vars.n2.ansible_connection }}"
      delegate_to: n2
    - delegate_to: n2
      block:
        - debug: {msg: "{{ ansible_delegated_vars | default({}) | list }}"}
          delegate_to: "{{ omit }}"
