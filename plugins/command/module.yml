format: 1
shared:
  execution:
    cmd:
      description: The command. It may also be given as the task's free-form text.
    argv:
      type: list
      elements: str
      description: The command as a list of words, which need no quoting.
    chdir:
      type: path
      description: The folder to run in. A relative `creates` or `removes` starts there too.
    creates:
      type: path
      description: A path or wildcard. If anything matches it, the command is not run.
    removes:
      type: path
      description: A path or wildcard. If nothing matches it, the command is not run.
    executable:
      type: path
      description: The shell that `shell` uses, instead of `/bin/sh`. `command` warns, and does without it.
    stdin:
      description: Text for the command to read.
    stdin_add_newline:
      type: bool
      default: true
      description: End `stdin` with a line break.
    strip_empty_ends:
      type: bool
      default: true
      description: Drop the line breaks at the end of `stdout` and `stderr`.
modules:
  - name: command
    aliases: [ansible.builtin.command]
    summary: Runs a program.
    description: >-
      The text is split into words as a shell would split it, but no shell runs, so `|`, `>` and `*`
      are ordinary characters. The program is outside the sandbox, and can do whatever its user can.
      In check mode, the task is skipped unless `creates` or `removes` tells what would happen.
    command_line: true
    streams: ["*"]
    detaches: true
    plain_output: true
    check_mode: true
    free_form: cmd
    include: [execution]
    parameters:
      expand_argument_vars:
        type: bool
        default: true
        description: Expand a leading `~`, and each `$NAME` that is set, in every word.
    exclusive: [[cmd, argv]]
    one_of: [[cmd, argv]]
    returns: &returns
      cmd: What was run.
      rc: The exit code, or minus the signal that ended the command.
      stdout: The command's output. `stdout_lines` has it as a list.
      stderr: The command's error output. `stderr_lines` has it as a list.
      start: When the command began, by the host's clock.
      end: When it ended.
      delta: How long it took.
    examples: |
      - ansible.builtin.command:
          cmd: ./bin/migrate --quiet
          chdir: /srv/shop
          creates: var/migrated
    needs:
      run: ["*"]
      read: [/**]
      env: ["*"]

  - name: shell
    aliases: [ansible.builtin.shell]
    summary: Runs text through a shell.
    description: >-
      The shell is outside the sandbox, and can do whatever its user can. Put variables through the
      `quote` filter. In check mode, the task is skipped unless `creates` or `removes` tells what would happen.
    command_line: true
    streams: ["*"]
    detaches: true
    plain_output: true
    check_mode: true
    free_form: cmd
    include: [execution]
    parameters:
      executable:
        type: path
        default_from: [shell]
        description: The shell to use, instead of the one that the host is set to use, or `/bin/sh`.
    exclusive: [[cmd, argv]]
    one_of: [[cmd, argv]]
    returns: *returns
    examples: |
      - ansible.builtin.shell: grep -c {{ word | quote }} /var/log/shop.log > /tmp/count
    needs:
      run: ["*"]
      read: [/**]
