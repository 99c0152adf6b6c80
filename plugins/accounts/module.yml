format: 1
shared:
  account:
    state:
      choices: [present, absent]
      default: present
      description: Whether it should exist.
    system:
      type: bool
      default: false
      description: Give a new one a number from the range for the system's own use.
    non_unique:
      type: bool
      default: false
      description: Allow a number that is already taken.
    local:
      type: bool
      default: false
      description: Look only at the host's own files, not at its directory services, and make changes with libuser's programs.
modules:
  - name: user
    aliases: [ansible.builtin.user]
    summary: Creates, changes or removes a user.
    description: >-
      It uses `useradd` and its kin, or BusyBox's `adduser` where those are missing. What the task does not
      mention is left as it is. A passphrase never appears in a program's arguments, and a password only if
      `chpasswd` refuses it, as from shadow 4.19 on it does `!!` and the like.
    check_mode: true
    takes_turns: true
    include: [account]
    parameters:
      name:
        required: true
        aliases: [user]
        description: The user's name.
      uid:
        type: int
        description: The user's number.
      uid_min:
        type: int
        description: The lowest number to pick for a new user.
      uid_max:
        type: int
        description: The highest number to pick for a new user.
      group:
        description: The primary group, by name or number. It must exist.
      groups:
        type: list
        elements: str
        if_null: as_omitted
        description: The supplementary groups, by name or number. Unless `append` is set, the user leaves all others.
      append:
        type: bool
        default: false
        description: Only add to the user's groups.
      comment:
        description: The description, usually a full name.
      shell:
        type: path
        description: The login shell.
      home:
        type: path
        description: The home folder.
      create_home:
        type: bool
        default: true
        aliases: [createhome]
        description: Make the home folder if it is missing, for an existing user too.
      move_home:
        type: bool
        default: false
        description: When `home` changes, move the old folder there.
      skeleton:
        description: The folder that a new home is copied from, instead of `/etc/skel`.
      umask:
        description: The umask that a new home is made with.
      password:
        secret: true
        description: The password's hash, as the `password_hash` filter gives it. `!` and `*` match no password.
      update_password:
        choices: [always, on_create]
        default: always
        description: Whether `password` also applies to an existing user.
      password_lock:
        type: bool
        description: Lock or unlock the password. Keys still work for a locked one.
      expires:
        type: float
        description: When the account expires, in seconds from the Unix epoch. A negative number means never.
      password_expire_min:
        type: int
        strict: true
        description: The days that must pass between changes of password.
      password_expire_max:
        type: int
        strict: true
        description: The days that a password lasts.
      password_expire_warn:
        type: int
        strict: true
        description: The days of warning before a password expires.
      password_expire_account_disable:
        type: int
        strict: true
        description: The days from a password's expiry until the account is disabled.
      seuser:
        description: The SELinux user for a new account.
      remove:
        type: bool
        default: false
        description: Remove the home folder and mail along with the user.
      force:
        type: bool
        default: false
        description: Remove a user who is logged in, or with `generate_ssh_key`, replace the key.
      generate_ssh_key:
        type: bool
        default: false
        description: Give the user a key pair, unless there is one.
      ssh_key_type:
        default: rsa
        description: The kind of key, as `ssh-keygen -t` takes it.
      ssh_key_bits:
        type: int
        description: The size of the key.
      ssh_key_file:
        type: path
        description: Where the private key goes, relative to the home folder. By default it is `.ssh/id_` and the type.
      ssh_key_comment:
        description: The key's comment. By default it is `ansible-generated on` and the host's name.
      ssh_key_passphrase:
        secret: true
        description: The passphrase to encrypt the key with.
      hidden:
        type: bool
        unread: Linux has no such thing.
        description: For macOS. As in Ansible, it has no effect on Linux.
      login_class:
        unread: Linux has no such thing.
        description: For the BSDs. As in Ansible, it has no effect on Linux.
      authorization: &solaris
        unread: Linux has no such thing.
        description: For Solaris. As in Ansible, it has no effect on Linux.
      profile: *solaris
      role: *solaris
    required_if:
      - {parameter: append, value: true, requires: [groups]}
    returns:
      name: The user's name.
      uid: The user's number.
      group: The number of the primary group.
      groups: The supplementary groups, with commas between.
      comment: The description.
      home: The home folder.
      shell: The login shell.
      ssh_key_file: The path of the private key, with `generate_ssh_key`.
      ssh_public_key: The public key.
      ssh_fingerprint: The key's size, fingerprint and comment.
    examples: |
      - ansible.builtin.user:
          name: deploy
          shell: /bin/bash
          groups: [sudo]
          append: true
    needs:
      # A home may be anywhere, and a skeleton may hold any link.
      write: [/**]
      run: [useradd, usermod, userdel, chage, chpasswd, luseradd, lusermod, luserdel, lgroupmod,
            adduser, deluser, addgroup, delgroup, ssh-keygen]
      set_env: [SSH_ASKPASS_REQUIRE]
      allow: [system, outside-links]

  - name: group
    aliases: [ansible.builtin.group]
    summary: Creates, renumbers or removes a group.
    description: It uses `groupadd` and its kin, or BusyBox's `addgroup` where those are missing.
    check_mode: true
    takes_turns: true
    include: [account]
    parameters:
      name:
        required: true
        description: The group's name.
      gid:
        type: int
        if_null: as_omitted
        description: The group's number.
      gid_min:
        type: int
        description: The lowest number to pick for a new group.
      gid_max:
        type: int
        description: The highest number to pick for a new group.
      force:
        type: bool
        default: false
        description: Remove the group even if it is a user's primary one.
    required_if:
      - {parameter: non_unique, value: true, requires: [gid]}
    returns:
      name: The group's name.
      gid: The group's number, if it exists.
    examples: |
      - ansible.builtin.group:
          name: shop
          system: true
    needs:
      write: [/etc/group]
      run: [groupadd, groupmod, groupdel, lgroupadd, lgroupmod, lgroupdel, addgroup, delgroup]
      allow: [system]
