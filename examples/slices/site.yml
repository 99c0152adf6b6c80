# Each host is dealt with by itself, so any number of controllers can divide them.
- name: Reach every host
  hosts: all
  gather_facts: false
  tasks:
    - name: Answer
      ansible.builtin.ping:
