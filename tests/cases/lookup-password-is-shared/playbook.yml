# Every host gets the one password that is stored, and a stored salt gives a steady hash.
- hosts: all
  gather_facts: false
  tasks:
    - set_fact: {password: "{{ lookup('password', 'made/password length=12 chars=digits') }}"}
    - debug:
        msg:
          - >-
            {{ groups.all | map('extract', hostvars, 'password') | unique | length }}
          - >-
            {{ password is match('[0-9]{12}$') }}
          - >-
            {{ password == lookup('file', 'made/password') }}
          - >-
            {{ lookup('password', 'stored encrypt=md5_crypt') }}
          - >-
            {{ lookup('password', '/dev/null', seed=inventory_hostname) }}
