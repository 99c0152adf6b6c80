format: 1
modules:
  - name: selinux
    aliases: [ansible.posix.selinux]
    summary: Sets SELinux's mode and policy.
    description: Turning SELinux on or off takes a reboot, which is left to you.
    check_mode: true
    parameters:
      state:
        required: true
        choices: [enforcing, permissive, disabled]
        description: The mode. With `disabled`, a running SELinux becomes permissive until the reboot.
      policy:
        description: The policy, such as `targeted`. It is needed unless `state` is `disabled`.
      configfile:
        default: /etc/selinux/config
        aliases: [conf, file]
        description: The file to edit, which must exist.
      update_kernel_param:
        type: bool
        default: false
        description: Also add `selinux=0` to each kernel's command line, or remove it, if the host has `grubby`.
    required_if:
      - {parameter: state, value: enforcing, requires: [policy]}
      - {parameter: state, value: permissive, requires: [policy]}
    returns:
      msg: What was changed.
      configfile: The file.
      policy: The policy.
      state: The mode.
      reboot_required: Whether the mode takes effect only after a reboot.
    examples: |
      - ansible.posix.selinux:
          policy: targeted
          state: enforcing
    needs:
      read: [/sys/fs/selinux/enforce, /etc/selinux/**]
      write: [$configfile]
      run: [setenforce, grubby]

  - name: seboolean
    aliases: [ansible.posix.seboolean]
    summary: Turns an SELinux boolean on or off.
    description: It uses `getsebool` and `setsebool`.
    check_mode: true
    parameters:
      name:
        required: true
        description: The boolean.
      state:
        type: bool
        required: true
        description: Its value.
      persistent:
        type: bool
        default: false
        description: Keep the value across reboots. On a host without `semanage`, the first run stores it even if it is the policy's default.
      ignore_selinux_state:
        type: bool
        default: false
        description: Carry on where SELinux is off, as in a chroot. Only a persistent value can be set there.
    returns:
      name: The boolean.
      state: Its value.
      persistent: As given.
    examples: |
      - ansible.posix.seboolean:
          name: httpd_can_network_connect
          state: true
          persistent: true
    needs:
      read: [/sys/fs/selinux/enforce, /etc/selinux/**, /var/lib/selinux/**]
      run: [getsebool, setsebool, semanage]

  - name: seport
    aliases: [community.general.seport]
    summary: Gives network ports an SELinux type.
    description: It uses `semanage`. The change lasts across reboots.
    check_mode: true
    takes_turns: true
    parameters:
      ports:
        type: list
        elements: str
        required: true
        description: Ports, or ranges such as `8000-8010`.
      proto:
        required: true
        choices: [tcp, udp, dccp, sctp]
        description: Their protocol.
      setype:
        required: true
        description: Their type, such as `http_port_t`.
      state:
        default: present
        choices: [present, absent]
        description: Whether they have that type. What the policy itself defines cannot be removed.
      local:
        type: bool
        default: false
        description: Go only by the host's own settings, and not by what the policy defines.
      reload:
        type: bool
        default: true
        description: Load the changed policy into the kernel.
      ignore_selinux_state:
        type: bool
        default: false
        description: Carry on where SELinux is off, as in a chroot.
    returns:
      ports: As given.
      proto: As given.
      setype: As given.
      state: As given.
    examples: |
      - community.general.seport:
          ports: [2222]
          proto: tcp
          setype: ssh_port_t
    needs:
      read: [/sys/fs/selinux/enforce, /etc/selinux/**, /var/lib/selinux/**]
      run: [semanage]

  - name: sefcontext
    aliases: [community.general.sefcontext]
    summary: Sets the SELinux context that the policy has for paths.
    description: >-
      It uses `semanage`. Files that are made afterwards get the context. Those that exist keep theirs, until
      `restorecon` or `setype: _default`.
    check_mode: true
    takes_turns: true
    parameters:
      target:
        required: true
        aliases: [path]
        description: A regular expression for whole paths, or with `substitute`, a folder.
      ftype:
        default: a
        choices: [a, b, c, d, f, l, p, s]
        description: The kind of file, by its letter in `find -type`, or `a` for all.
      setype:
        description: The type, or `<<none>>` for paths that are never to be labelled anew.
      seuser:
        description: The user. It is `system_u` for a new rule, and otherwise stays.
      selevel:
        aliases: [serange]
        description: The range. It is `s0` for a new rule, and otherwise stays.
      substitute:
        aliases: [equal]
        description: A folder whose rules are to hold below `target` too.
      state:
        default: present
        choices: [present, absent]
        description: Whether the rule exists. With neither `setype` nor `substitute`, `absent` removes both kinds.
      reload:
        type: bool
        default: true
        description: Load the changed policy into the kernel.
      ignore_selinux_state:
        type: bool
        default: false
        description: Carry on where SELinux is off, as in a chroot.
    exclusive: [[setype, substitute], [substitute, ftype], [substitute, seuser], [substitute, selevel]]
    required_if:
      - {parameter: state, value: present, requires: [setype, substitute], any: true}
    returns:
      target: As given.
      ftype: As given.
      setype: As given.
      substitute: As given.
      state: As given.
      seuser: The user of a rule that was set.
      serange: Its range.
    examples: |
      - community.general.sefcontext:
          target: /srv/shop(/.*)?
          setype: httpd_sys_content_t
    needs:
      read: [/sys/fs/selinux/enforce, /etc/selinux/**]
      run: [semanage]
