# A lookup hands back `default=omit`, which leaves the argument out.
- hosts: n1
  gather_facts: false
  tasks:
    - debug:
        msg: "{{ lookup('env', 'NOT_SET_ANYWHERE', default=omit) }}"
    - debug:
        msg: "{{ lookup('vars', 'not_set_anywhere', default=omit) }}"
