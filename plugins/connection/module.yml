format: 1
modules:
  - name: raw
    aliases: [ansible.builtin.raw]
    summary: Gives text straight to the login's shell.
    description: >-
      It needs no agent, so it works on any host that has a shell. The text can do whatever its user can.
      Over SSH, its output is as on a terminal: lines end in `\r\n`, and errors are in `stdout`. The same goes for `script`.
      `ansible_ssh_use_tty: false` turns that off. The program gets no real terminal, so nothing waits for a key.
      Other parameters, such as `creates` and `chdir`, have no effect and give a warning.
    command_line: true
    terminal: true
    plain_output: true
    without_python: true
    free_form: cmd
    open: true
    parameters:
      cmd:
        required: true
        description: The shell text. It is usually given as the task's free-form text.
      executable:
        description: The shell to use instead of the login's.
    returns: &returns
      rc: The exit code.
      stdout: The output. `stdout_lines` has it as a list.
      stderr: The error output. `stderr_lines` has it as a list.
    examples: |
      - ansible.builtin.raw: uname -m
    needs:
      env: ["*"]
      allow: [connection]

  - name: script
    aliases: [ansible.builtin.script]
    summary: Sends a script from the controller to the host, and runs it there.
    description: >-
      It needs no agent. The script can do whatever its user can, and is removed afterwards. In check
      mode, the task is skipped unless `creates` or `removes` tells what would happen.
    command_line: true
    streams: ["*"]
    terminal: true
    without_python: true
    check_mode: true
    free_form: cmd
    parameters:
      cmd:
        required: true
        source: program
        description: The script, looked for in `files/`, and then its arguments, which a shell reads.
      executable:
        description: The program to run the script with, instead of the one that its first line names.
      chdir:
        description: The absolute path of the folder to run in.
      creates:
        description: If this path exists, the task is skipped.
      removes:
        description: If this path does not exist, the task is skipped.
      decrypt:
        type: bool
        default: true
        description: Decrypt a script that is in a vault.
    returns: *returns
    examples: |
      - ansible.builtin.script:
          cmd: bootstrap.sh --quiet
          creates: /etc/bootstrapped
    needs:
      env: ["*"]
      allow: [connection]

  - name: reboot
    aliases: [ansible.builtin.reboot]
    summary: Restarts the host, and waits until it is back.
    description: It refuses to restart the controller.
    without_python: true
    check_mode: true
    parameters:
      msg:
        default: Reboot initiated by Ansible
        description: What to tell the users who are logged in.
      pre_reboot_delay:
        type: int
        default: 0
        aliases: [pre_reboot_delay_sec]
        description: The seconds of notice to give, rounded down to minutes.
      post_reboot_delay:
        type: int
        default: 0
        aliases: [post_reboot_delay_sec]
        description: The seconds to wait before first looking for the host.
      reboot_timeout:
        type: int
        default: 600
        aliases: [reboot_timeout_sec]
        description: The seconds to wait for the host to come back, and then again for `test_command` to succeed.
      connect_timeout:
        type: int
        default: 10
        aliases: [connect_timeout_sec]
        if_null: as_omitted
        description: The seconds to allow each try at logging in.
      reboot_command:
        description: The command to restart with, instead of `shutdown`. `msg` and `pre_reboot_delay` then do not apply.
      search_paths:
        type: list
        elements: str
        default: [/sbin, /bin, /usr/sbin, /usr/bin, /usr/local/sbin]
        description: The only folders in which that command is looked for.
      boot_time_command:
        default: cat /proc/sys/kernel/random/boot_id
        description: A command whose output changes when the host restarts, and only then.
      test_command:
        default: whoami
        description: A command that succeeds once the host is ready.
    returns:
      rebooted: Whether the host was told to restart.
      elapsed: The seconds that it took to come back.
    examples: |
      - ansible.builtin.reboot:
          test_command: systemctl is-active shop
    needs:
      allow: [connection]
