format: 1
modules:
  - name: package_facts
    aliases: [ansible.builtin.package_facts]
    summary: Lists the installed packages, as the fact `packages`.
    description: >-
      It asks `dpkg-query`, `rpm`, `apk` or `pacman`, and needs no Python bindings. A Debian package's `origin` comes from `apt-cache`.
      The tests use the real dpkg and rpm, and stand-ins for apk and pacman.
    check_mode: true
    parameters:
      manager:
        type: list
        elements: str
        default: [auto]
        description: The managers to ask, of `apt`, `rpm`, `apk`, `pacman` and `auto`. `dnf`, `dnf5`, `yum` and `zypper` mean `rpm`.
      strategy:
        choices: [first, all]
        default: first
        description: Stop at the first manager that has any packages, or ask them all.
    returns:
      ansible_facts.packages: For each name, a list of the installed packages, with `name`, `version`, `source` and more.
    examples: |
      - ansible.builtin.package_facts:
      - ansible.builtin.debug:
          msg: "{{ ansible_facts.packages.nginx[0].version }}"
        when: "'nginx' in ansible_facts.packages"
    needs:
      run: [dpkg-query, apt-cache, rpm, apk, pacman]
      allow: [facts]
