format: 1
modules:
  - name: apk
    aliases: [community.general.apk]
    summary: Installs, upgrades and removes packages on Alpine.
    description: It drives `apk`. The tests use a stand-in for that program, which Debian does not package.
    check_mode: true
    uninterruptible: true
    parameters:
      name:
        type: list
        elements: str
        description: The packages, each as `apk add` takes one, such as `nginx`, `nginx=1.26.2-r0` or `nginx@edge`.
      state:
        choices: [present, installed, absent, removed, latest]
        default: present
        description: "`latest` upgrades too. `installed` is `present`, and `removed` is `absent`."
      update_cache:
        type: bool
        default: false
        description: Fetch the indexes first. On its own, that counts as a change.
      upgrade:
        type: bool
        default: false
        description: Upgrade every package.
      available:
        type: bool
        default: false
        description: When upgrading, take the repositories' versions even where they are lower.
      no_cache:
        type: bool
        default: false
        description: Neither use nor keep cached indexes.
      repository:
        type: list
        elements: str
        description: The repositories to use, in place of the host's.
      world:
        default: /etc/apk/world
        description: The file that lists the packages which were asked for by name.
    exclusive: [[name, upgrade]]
    one_of: [[name, update_cache, upgrade]]
    returns:
      packages: The packages that changed, dependencies included.
      stdout: What apk printed.
      stderr: What it printed as errors.
    examples: |
      - community.general.apk:
          name: [nginx, curl]
          update_cache: true
    needs:
      read: [$world]
      run: [apk]
