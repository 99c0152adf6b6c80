format: 1
shared:
  goal:
    state:
      choices: [started, stopped, restarted, reloaded]
      description: >-
        `started` and `stopped` only act if they must. `restarted` and `reloaded` always do, and start what
        is not running.
    enabled:
      type: bool
      description: Whether it starts when the host does.
  systemd_options:
    masked:
      type: bool
      description: With systemd, whether the unit is barred from starting at all.
    daemon_reload:
      type: bool
      default: false
      aliases: [daemon-reload]
      description: Have systemd read its unit files again first. This does not count as a change.
    daemon_reexec:
      type: bool
      default: false
      aliases: [daemon-reexec]
      description: Have systemd run itself anew first. This does not count as a change.
    force:
      type: bool
      default: false
      if_null: as_omitted
      description: With systemd, replace links that are in the way.
    no_block:
      type: bool
      default: false
      description: With systemd, queue the job without waiting for it.
    scope:
      choices: [system, user, global]
      default: system
      description: With systemd, whether the unit is the system's, the task's user's, or every user's.
  script_options:
    arguments:
      aliases: [args]
      description: More arguments for an init script.
    pattern:
      description: For an init script that cannot tell its status, text that `ps` shows while the service runs.
    sleep:
      type: int
      description: The seconds between stopping and starting an init script, on a restart. By default it is 1.
modules:
  - name: service
    aliases: [ansible.builtin.service]
    summary: Starts, stops or enables a service, with the host's own service manager.
    description: It knows systemd, OpenRC and System V init scripts.
    passes_to: {parameter: use, modules: [systemd_service, sysvinit]}
    check_mode: true
    include: [goal, systemd_options, script_options]
    parameters:
      name:
        aliases: [service, unit]
        description: The service.
      runlevel:
        description: With OpenRC, the runlevel that `enabled` is about. By default it is `default`.
      use:
        default_from: [fact:service_mgr]
        default: auto
        description: The service manager, as `systemd`, `openrc` or `sysvinit`, where `auto` would guess wrong.
    returns: &returns
      name: The service.
      state: "`started` or `stopped`, if the task gave a state."
      enabled: What the task gave for it.
      status: With systemd, the unit's properties from before the task.
    examples: |
      - ansible.builtin.service:
          name: nginx
          state: started
          enabled: true
    needs:
      read: [/**]
      # An init script may have any name.
      run: ["*"]
      env: [XDG_RUNTIME_DIR]
      allow: [system]

  - name: systemd_service
    aliases: [systemd, ansible.builtin.systemd_service, ansible.builtin.systemd]
    summary: Starts, stops, enables or masks a systemd unit.
    description: It reloads systemd first, then masks or unmasks, then enables or disables, and last changes the state.
    check_mode: true
    include: [goal, systemd_options]
    parameters:
      name:
        aliases: [service, unit]
        description: One unit, by its own name or an alias. Without a suffix, it is a service.
    returns: *returns
    examples: |
      - ansible.builtin.systemd_service:
          name: shop.service
          daemon_reload: true
          state: restarted
    needs:
      run: [systemctl]
      env: [XDG_RUNTIME_DIR]
      set_env: [XDG_RUNTIME_DIR]
      allow: [system]

  - name: sysvinit
    aliases: [ansible.builtin.sysvinit]
    summary: Starts, stops or enables a service that has a script in `/etc/init.d`.
    description: It enables services with `update-rc.d` or `chkconfig`.
    check_mode: true
    include: [goal, script_options]
    parameters:
      name:
        required: true
        aliases: [service]
        description: The script's name.
      runlevels:
        type: list
        elements: str
        description: The runlevels that `enabled` is about, instead of the script's own.
      daemonize:
        type: bool
        default: false
        unread: A script always runs in a session of its own.
        description: Makes no difference, as a script always runs in a session of its own, and its daemons are not waited for.
    one_of: [[state, enabled]]
    returns:
      name: The service.
      state: "`started` or `stopped`, if the task gave a state."
      enabled: What the task gave for it.
      status: For `enabled` and for the state, whether each changed, and what its program said.
    examples: |
      - ansible.builtin.sysvinit:
          name: legacy-queue
          state: started
    needs:
      read: [/**]
      run: ["*"]

  - name: service_facts
    aliases: [ansible.builtin.service_facts]
    summary: Lists the host's services.
    description: >-
      It sets the fact `services`, which maps each name to its `name`, `state`, `source` and, where that is
      known, its `status` at boot. systemd's names end in `.service`.
    check_mode: true
    examples: |
      - ansible.builtin.service_facts:
      - ansible.builtin.debug:
          var: ansible_facts.services['ssh.service'].state
    needs:
      run: [systemctl, service, chkconfig, rc-status, rc-update]
      allow: [facts]
