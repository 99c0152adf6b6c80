- hosts: all
  gather_facts: false
  tasks:
    - name: Look up a user
      getent: {database: passwd, key: root}

    - name: Look up a missing group
      getent: {database: group, key: no-such-group, fail_key: "{{ item }}"}
      loop: [true, false]
      ignore_errors: true

    - name: Tolerate it
      getent: {database: group, key: no-such-group, fail_key: false}

    - name: Show
      debug:
        msg: "{{ [ansible_facts.getent_passwd.root[1:3], ansible_facts.getent_group] }}"
