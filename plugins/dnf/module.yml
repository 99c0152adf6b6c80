format: 1
modules:
  - name: dnf
    aliases: [ansible.builtin.dnf, yum, ansible.builtin.yum, dnf5, ansible.builtin.dnf5]
    summary: Installs, upgrades and removes packages on Red Hat's systems and their kin.
    description: >-
      It drives the `dnf`, `dnf5` or `yum` program, and needs no Python bindings. When the packages are already as
      they should be, it only asks rpm, and does not start dnf. A package that provides a name stands for it only
      if no package has that name. The tests use dnf 4, and a stand-in for the options of dnf 5. They do not cover yum 3
      or modules.
    check_mode: true
    uninterruptible: true
    parameters:
      name:
        type: list
        elements: str
        default: []
        aliases: [pkg]
        description: >-
          The packages, each as `name`, `name-1.0`, `name >= 1.0`, a wildcard, something that a package provides,
          `@group`, or the path or URL of an RPM file. With `state: latest`, `*` alone upgrades everything.
      state:
        choices: [present, installed, absent, removed, latest]
        description: "`latest` upgrades too. The default is `present`, or with `autoremove`, `absent`."
      list:
        description: "Only list packages: `installed`, `available`, `updates`, `repos`, or those that match a name."
      enablerepo:
        type: list
        elements: str
        default: []
        description: Repositories to turn on for this task.
      disablerepo:
        type: list
        elements: str
        default: []
        description: Repositories to turn off for this task, before any are turned on.
      exclude:
        type: list
        elements: str
        default: []
        description: Packages to leave out.
      disable_excludes:
        description: "Pay no heed to the configured exclusions: `all`, `main`, or a repository's."
      update_cache:
        type: bool
        default: false
        aliases: [expire-cache]
        description: Check that the metadata is current first.
      cacheonly:
        type: bool
        default: false
        description: Fetch no metadata.
      update_only:
        type: bool
        default: false
        description: With `latest`, leave out the packages that are not installed.
      security:
        type: bool
        default: false
        description: With `latest`, only take security updates.
      bugfix:
        type: bool
        default: false
        description: With `latest`, only take bug fixes.
      allow_downgrade:
        type: bool
        default: false
        description: Allow a lower version to replace a higher one. Otherwise the higher one will do.
      allowerasing:
        type: bool
        default: false
        description: Allow removing packages to settle conflicts.
      autoremove:
        type: bool
        default: false
        description: Remove the dependencies that nothing needs any more.
      skip_broken:
        type: bool
        default: false
        description: Leave out packages that are missing or cannot be installed.
      best:
        type: bool
        description: Fail unless the newest version can be installed. By default, the host's settings decide.
      nobest:
        type: bool
        description: The opposite of `best`.
      install_weak_deps:
        type: bool
        default: true
        description: Install recommended packages too.
      disable_gpg_check:
        type: bool
        default: false
        description: Install packages without checking their signatures.
      sslverify:
        type: bool
        default: true
        description: Check the certificates of the repositories' servers.
      validate_certs:
        type: bool
        default: true
        description: Check the certificate of a server that `name` has a URL of.
      download_only:
        type: bool
        default: false
        description: Download the packages, and do not install them.
      download_dir:
        description: Where to put those downloads.
      conf_file:
        description: Another configuration file.
      installroot:
        default: /
        description: The root of the system to change.
      releasever:
        description: Another value for `$releasever`.
      enable_plugin:
        type: list
        elements: str
        default: []
        description: Plugins to turn on for this task.
      disable_plugin:
        type: list
        elements: str
        default: []
        description: Plugins to turn off for this task.
      use_backend:
        choices: [auto, dnf, dnf4, dnf5, yum, yum4]
        default: auto
        description: The program to run. With `auto` or `yum`, it is the host's own.
      lock_timeout:
        type: int
        default: 30
        description: The seconds to go on trying while dnf 5 finds another transaction under way. dnf 4 waits by itself.
      auto_install_module_deps:
        type: bool
        default: true
        unread: No Python library is needed.
        description: Makes no difference, as the module needs nothing installed.
    exclusive: [[name, list], [best, nobest]]
    returns:
      results: "`Installed: ` or `Removed: ` and a package, for each that changed. With `list`, the packages found."
      failures: The names that matched no package.
      rc: 0, or 1 on failure.
    examples: |
      - ansible.builtin.dnf:
          name: [nginx, "@Development Tools"]
          enablerepo: epel
    needs:
      run: [rpm, dnf, dnf-3, dnf5, yum]
      connect: [$name]
      allow: [redirects]
