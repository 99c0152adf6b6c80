format: 1
modules:
  - name: getent
    aliases: [ansible.builtin.getent]
    summary: Looks entries up in a system database, such as the users or the host names.
    description: >-
      It sets the fact `getent_` and the database's name, which maps each entry's first field to a list of
      the others. A name with several entries maps to a list of such lists.
    check_mode: true
    parameters:
      database:
        required: true
        description: The database, such as `passwd`, `group`, `hosts` or `services`.
      key:
        description: What to look up. Without it, every entry is listed.
      service:
        description: The name service to ask, such as `files`, instead of the configured ones.
      split:
        description: What separates fields. By default it is a colon for users and groups, and otherwise white space.
      fail_key:
        type: bool
        default: true
        description: Fail if there is no such key. Otherwise, the key maps to null.
    examples: |
      - ansible.builtin.getent:
          database: passwd
          key: deploy
      - ansible.builtin.debug:
          msg: "{{ ansible_facts.getent_passwd.deploy[4] }}"
    needs:
      run: [getent]
