format: 1
modules:
  - name: selinux
    aliases: [ansible.posix.selinux]
    summary: Sets SELinux's mode and policy.
    description: >-
      Turning SELinux on or off takes a reboot, which is left to you. The tests cannot run SELinux: they edit
      its configuration for real, with stand-ins for the kernel's state, `setenforce` and `grubby`.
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
    description: >-
      It uses `getsebool` and `setsebool`. The tests cannot run SELinux, so they use stand-ins for those programs.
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
