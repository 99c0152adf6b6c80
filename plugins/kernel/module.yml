format: 1
modules:
  - name: sysctl
    aliases: [ansible.posix.sysctl]
    summary: Keeps a kernel setting in a file, and applies it.
    description: The file's other lines keep their bytes. If the setting is there more than once, a change leaves one line.
    check_mode: true
    parameters:
      name:
        required: true
        aliases: [key]
        description: The setting, such as `net.ipv4.ip_forward`.
      value:
        aliases: [val]
        description: Its value. Words for true and false become `1` and `0`.
      state:
        choices: [present, absent]
        default: present
        description: Whether the file should have the setting.
      sysctl_file:
        type: path
        default: /etc/sysctl.conf
        description: The file to edit. It is made if need be.
      reload:
        type: bool
        default: true
        description: Load the whole file with `sysctl -p` when it changes, or when the kernel has another value.
      sysctl_set:
        type: bool
        default: false
        description: Give the kernel the value with `sysctl -w`, if it has another.
      ignoreerrors:
        type: bool
        default: false
        description: Let settings that the kernel does not know pass.
    required_if:
      - {parameter: state, value: present, requires: [value]}
    examples: |
      - ansible.posix.sysctl:
          name: net.ipv4.ip_forward
          value: 1
          sysctl_file: /etc/sysctl.d/50-router.conf
    needs:
      read: [/proc/sys/**]
      write: [$sysctl_file]
      run: [sysctl]

  - name: modprobe
    aliases: [community.general.modprobe]
    summary: Loads or unloads a kernel module, now and at boot.
    description: >-
      A module that is built into the kernel counts as loaded.
    check_mode: true
    parameters:
      name:
        required: true
        description: The kernel module.
      state:
        choices: [present, absent]
        default: present
        description: Whether it should be loaded now.
      params:
        default: ""
        description: Its parameters, with spaces between. A module that is already loaded keeps those that it has.
      persistent:
        choices: [disabled, present, absent]
        default: disabled
        description: >-
          `present` lists it in `/etc/modules-load.d` and its parameters in `/etc/modprobe.d`. `absent` turns
          such lines into comments. `disabled` leaves those folders alone.
    returns:
      name: The kernel module.
      params: Its parameters, as given.
      state: The state, as given.
    examples: |
      - community.general.modprobe:
          name: br_netfilter
          persistent: present
    needs:
      # Its files may be links to anywhere.
      write: [/**]
      run: [modprobe]
