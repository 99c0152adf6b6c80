format: 1
modules:
  - name: pam_limits
    aliases: [community.general.pam_limits]
    summary: Sets a resource limit for logins.
    description: A line is known by its domain, type and item. Other lines keep their bytes.
    check_mode: true
    parameters:
      domain:
        required: true
        description: Whom the limit is for, such as a user, `@group` or `*`.
      limit_type:
        required: true
        choices: [hard, soft, "-"]
        description: Which limit to set. `-` sets both.
      limit_item:
        required: true
        choices: [core, data, fsize, memlock, nofile, rss, stack, cpu, nproc, as, maxlogins, maxsyslogins, priority,
                  locks, sigpending, msgqueue, nice, rtprio, chroot]
        description: The resource.
      value:
        required: true
        description: A number, or `unlimited`, `infinity` or `-1`. For `nice` and `priority`, from -20 to 19. For `chroot`, a folder.
      use_max:
        type: bool
        default: false
        description: Keep a higher value that is already there.
      use_min:
        type: bool
        default: false
        description: Keep a lower value that is already there.
      comment:
        default: ""
        description: A comment for the line, when it is written. Otherwise it keeps its own.
      dest:
        default: /etc/security/limits.conf
        description: The file to edit. It is made if need be, but not its folder.
      backup: &backup
        type: bool
        default: false
        description: Keep the old file beside the new one, under a name with the date.
    returns:
      msg: The line.
      backup_file: Where the old file is kept.
    examples: |
      - community.general.pam_limits:
          domain: postgres
          limit_type: soft
          limit_item: nofile
          value: 65536
    needs:
      write: [$dest]

  - name: pamd
    aliases: [community.general.pamd]
    summary: Edits the rules of a PAM service.
    description: >-
      It acts on each rule that has this `type`, `control` and `module_path`, and does nothing if there is none.
      Other lines keep their bytes.
    check_mode: true
    parameters:
      name:
        required: true
        description: The service, which is the name of its file.
      path:
        type: path
        default: /etc/pam.d
        description: The folder of that file.
      type:
        required: true
        choices: &types [account, -account, auth, -auth, password, -password, session, -session]
        description: The type of the rule to find.
      control:
        required: true
        description: Its control, as a word or in brackets.
      module_path:
        required: true
        description: Its module.
      state:
        choices: [updated, before, after, args_present, args_absent, absent]
        default: updated
        description: >-
          `updated` gives the rule whichever new parts the task has. `before` and `after` put a new rule next to it, unless
          that is there. `args_present` and `args_absent` add or remove some arguments. `absent` removes the rule.
      new_type:
        choices: *types
        description: The new type.
      new_control:
        description: The new control.
      new_module_path:
        description: The new module.
      module_arguments:
        type: list
        elements: str
        description: The module's arguments. With `args_present`, `key=value` replaces the key's other value.
      backup: *backup
    required_if:
      - {parameter: state, value: args_present, requires: [module_arguments]}
      - {parameter: state, value: args_absent, requires: [module_arguments]}
      - {parameter: state, value: before, requires: [new_type, new_control, new_module_path]}
      - {parameter: state, value: after, requires: [new_type, new_control, new_module_path]}
    returns:
      change_count: How many rules were changed, added or removed.
      backupdest: Where the old file is kept, or empty.
    examples: |
      - community.general.pamd:
          name: common-password
          type: password
          control: requisite
          module_path: pam_pwquality.so
          module_arguments: minlen=14
          state: args_present
    needs:
      # A service's file may be a link to anywhere, such as authselect's copy.
      write: [/**]
