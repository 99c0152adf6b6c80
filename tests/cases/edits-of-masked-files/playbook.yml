# A unit or a rule is masked by a link to /dev/null. An edit finds nothing in it.
- hosts: all
  gather_facts: false
  tasks:
    - command: ln -s /dev/null masked.rules
    - replace: {path: masked.rules, regexp: eth0, replace: lan0}
    - lineinfile: {path: masked.rules, regexp: eth0, state: absent}
    - blockinfile: {path: masked.rules, state: absent}
