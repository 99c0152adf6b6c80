format: 1
modules:
  - name: hostname
    aliases: [ansible.builtin.hostname]
    summary: Names the host, now and for the next boot.
    description: It does not edit `/etc/hosts`.
    check_mode: true
    parameters:
      name:
        required: true
        description: The name, of at most 64 characters.
      use:
        choices: [systemd, debian, alpine, generic, openrc, redhat, sles]
        description: >-
          How to set it. `systemd` uses `hostnamectl`. `alpine` and `generic` write `/etc/hostname` and run `hostname`.
          `openrc`, `redhat` and `sles` only write `/etc/conf.d/hostname`, `/etc/sysconfig/network` or `/etc/HOSTNAME`.
          By default, and with `debian`, the way is chosen by what the host runs.
    returns:
      name: The name.
      ansible_facts: The new `ansible_hostname`, `ansible_nodename`, `ansible_fqdn` and `ansible_domain`.
    examples: |
      - ansible.builtin.hostname:
          name: "{{ inventory_hostname }}"
    needs:
      read: [/run/systemd/system, /proc/sys/kernel/hostname, /etc/alpine-release]
      write: [/etc/hostname, /etc/HOSTNAME, /etc/conf.d/hostname, /etc/sysconfig/network]
      run: [hostnamectl, hostname]
      allow: [system, facts]

  - name: timezone
    aliases: [community.general.timezone]
    summary: Sets the time zone, and which time the hardware clock keeps.
    description: >-
      Under systemd it uses `timedatectl`. Elsewhere it links `/etc/localtime`, updates `/etc/timezone` and
      `/etc/sysconfig/clock` where they exist, and runs `hwclock`. The tests have no hardware clock, so they do not run `hwclock`.
    check_mode: true
    parameters:
      name:
        if_null: as_omitted
        description: The zone, such as `Europe/Oslo`.
      hwclock:
        choices: [local, UTC]
        aliases: [rtc]
        description: Which time the hardware clock keeps.
    one_of: [[name, hwclock]]
    examples: |
      - community.general.timezone:
          name: Etc/UTC
    needs:
      read: [/run/systemd/system, /usr/share/zoneinfo/**, /etc/adjtime]
      write: [/etc/localtime, /etc/timezone, /etc/sysconfig/clock]
      run: [timedatectl, hwclock]
      allow: [outside-links]

  - name: locale_gen
    aliases: [community.general.locale_gen]
    summary: Builds or removes locales, on systems that have `/etc/locale.gen`.
    description: It edits that file and runs `locale-gen`, as on Debian, Ubuntu and Arch.
    check_mode: true
    parameters:
      name:
        type: list
        elements: str
        required: true
        description: The locales, such as `en_GB.UTF-8`.
      state:
        choices: [present, absent]
        default: present
        description: Whether they should be built.
    returns:
      mechanism: Always `glibc`.
    examples: |
      - community.general.locale_gen:
          name: [en_GB.UTF-8, nb_NO.UTF-8]
    needs:
      read: [/usr/share/i18n/SUPPORTED, /usr/local/share/i18n/SUPPORTED]
      write: [/etc/locale.gen]
      run: [locale, locale-gen]
