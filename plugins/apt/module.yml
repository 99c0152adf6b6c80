format: 1
modules:
  - name: apt
    aliases: [ansible.builtin.apt]
    summary: Installs, upgrades and removes packages on Debian and its kin.
    description: >-
      It drives `apt-get`, and needs neither `python3-apt` nor `aptitude`. When the packages are already
      as they should be, it only reads dpkg's records, and does not start apt.
    check_mode: true
    uninterruptible: true
    parameters:
      name:
        type: list
        elements: str
        aliases: [package, pkg]
        description: >-
          The packages, each as `name`, `name:architecture`, `name=version` or `name>=version`. Names and exact
          versions may have wildcards. With `state: latest`, `*` alone upgrades everything.
      state:
        choices: [present, absent, latest, build-dep, fixed]
        default: present
        description: >-
          `latest` upgrades too. `build-dep` installs what is needed to build the packages, and `fixed`
          also repairs broken dependencies.
      deb:
        type: path
        description: A package file on the host, or the URL of one, to install with its dependencies.
      upgrade:
        choices: ["no", "yes", safe, full, dist]
        default: "no"
        description: Upgrade every package. `full` and `dist` may remove packages to do so, and `yes` and `safe` never do.
      update_cache:
        type: bool
        aliases: [update-cache]
        description: Fetch the lists of packages first.
      cache_valid_time:
        type: int
        default: 0
        description: Fetch the lists first, unless they are younger than this many seconds.
      update_cache_retries:
        type: int
        default: 5
        description: How many times to try to fetch the lists.
      update_cache_retry_max_delay:
        type: int
        default: 12
        description: The wait between tries doubles, up to this many seconds.
      lock_timeout:
        type: int
        default: 60
        description: The seconds to wait while another program holds apt's or dpkg's lock.
      default_release:
        aliases: [default-release]
        description: The release to prefer versions from, as with `apt-get -t`.
      install_recommends:
        type: bool
        aliases: [install-recommends]
        description: Whether to install recommended packages too. By default, the host's settings decide.
      only_upgrade:
        type: bool
        default: false
        description: Leave out the packages that are not installed.
      purge:
        type: bool
        default: false
        description: Remove configuration files along with packages.
      autoremove:
        type: bool
        default: false
        description: Remove the dependencies that nothing needs any more. It can be a task's only parameter.
      fail_on_autoremove:
        type: bool
        default: false
        description: Fail if installing would remove any package.
      autoclean:
        type: bool
        default: false
        description: Delete the downloaded files of packages that are no longer on offer.
      clean:
        type: bool
        default: false
        description: Delete every downloaded package file first.
      allow_downgrade:
        type: bool
        default: false
        aliases: [allow-downgrade, allow_downgrades, allow-downgrades]
        description: Allow a lower version to replace a higher one.
      allow_change_held_packages:
        type: bool
        default: false
        description: Allow changes to packages that are on hold.
      allow_unauthenticated:
        type: bool
        default: false
        aliases: [allow-unauthenticated]
        description: Install packages that no trusted key vouches for.
      force:
        type: bool
        default: false
        description: Turn off all of apt's safety checks, signatures included, as `--force-yes` does.
      dpkg_options:
        default: force-confdef,force-confold
        description: Long options for dpkg, without their dashes and with commas between.
      policy_rc_d:
        type: int
        description: What `/usr/sbin/policy-rc.d` answers while packages change. 101 keeps their services from starting.
      force_apt_get:
        type: bool
        default: false
        description: Use `apt-get` for a `safe` or `full` upgrade even if `aptitude` is installed.
      auto_install_module_deps:
        type: bool
        default: true
        unread: No Python library is needed.
        description: Makes no difference, as the module needs nothing installed.
    exclusive: [[name, deb]]
    returns:
      cache_updated: Whether the lists of packages changed.
      cache_update_time: When they last changed, in seconds from the Unix epoch.
      stdout: What apt printed, if it ran.
      stderr: What it printed as errors.
    examples: |
      - ansible.builtin.apt:
          name: [nginx, ssl-cert]
          cache_valid_time: 3600
    needs:
      read: [/**]
      write: [/usr/sbin/policy-rc.d, /usr/sbin/policy-rc.d.playbox]
      run: [apt-get, aptitude, apt-cache, apt-mark, dpkg-query, dpkg-deb, grep, stat]
      connect: [$deb]
      allow: [redirects]
      set_env: [DEBIAN_FRONTEND, DEBIAN_PRIORITY]
