format: 1
modules:
  - name: package
    aliases: [ansible.builtin.package]
    summary: Installs or removes packages with the host's own package manager.
    description: It runs `apt`, `dnf` or `apk`, and passes on every parameter but `use`. Package names are not translated.
    passes_to: {parameter: use, modules: [apt, dnf, dnf5, yum, apk, zypper, pacman]}
    check_mode: true
    open: true
    parameters:
      name:
        type: raw
        description: The packages, as the package manager's own module takes them.
      state:
        if_null: refused
        description: "`present`, `absent`, or any other state of the package manager's own module."
      use:
        default_from: [variable:ansible_package_use, fact:pkg_mgr]
        default: auto
        description: >-
          The module to run. With `auto`, it is the variable `ansible_package_use`, or the fact `pkg_mgr`, or
          else what the host has.
    examples: |
      - ansible.builtin.package:
          name: [git, curl]
          state: present
    needs:
      # To tell which manager the host has. These are often links to elsewhere.
      read: [/etc/**, /usr/**, /bin/**, /sbin/**, /run/ostree-booted]
      modules: [apt, dnf, dnf5, yum, apk, zypper, pacman]
