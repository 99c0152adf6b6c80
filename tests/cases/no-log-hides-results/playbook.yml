# no_log hides results and labels, but not from register.
- hosts: all
  gather_facts: false
  tasks:
    - debug:
        msg: "secret {{ item }}"
      loop: [1, 2]
      no_log: "{{ item == 1 }}"
      register: hidden
    - fail:
        msg: secret
      no_log: true
      ignore_errors: true
    - debug:
        msg: "{{ hidden.results | map(attribute='msg') }}"
