# The delegate has the variables of the listed host, and the name that the task gave it.
- hosts: all
  gather_facts: false
  tasks:
    - debug: {msg: "{{ ansible_host }} {{ ansible_delegated_vars[item].mark }}"}
      delegate_to: "{{ item }}"
      loop: [localhost, 127.0.0.1]
