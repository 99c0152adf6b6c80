format: 1
modules:
  - name: expect
    aliases: [ansible.builtin.expect]
    summary: Runs a program on a terminal, and answers its questions.
    description: >-
      The host needs no `pexpect`. No shell reads the command. The program is outside the sandbox, and can do
      whatever its user can. Use `no_log` on a task whose answers are secret. Check mode skips the task.
    parameters:
      command:
        required: true
        description: The command. Quotes group words, and outside them a backslash keeps the next character as it is.
      responses:
        type: dict
        required: true
        description: >-
          For each regular expression, the line to type when the program prints a match. A list has one line for
          each time. The match that begins first wins, and `.` matches a line break too.
      timeout:
        type: raw
        default: 30
        description: The seconds to wait for each question, and then for the program's end. With null, there is no limit.
      echo:
        type: bool
        default: false
        description: Let the terminal show the answers, so that they are in `stdout`.
      chdir:
        type: path
        description: The folder to run in. A relative `creates` or `removes` starts there too.
      creates:
        type: path
        description: If this path exists, the command is not run.
      removes:
        type: path
        description: Unless this path exists, the command is not run.
    returns:
      cmd: The command.
      rc: The exit code, or minus the signal that ended the command. There is none if it ran out of time.
      stdout: All that the terminal showed. `stdout_lines` has it as a list.
      start: When the command began, by the host's clock.
      end: When it ended.
      delta: How long it took.
    examples: |
      - ansible.builtin.expect:
          command: ./install.sh
          responses:
            "(?i)install where": /opt/shop
            "Continue\\?": ["yes", "no"]
    needs:
      run: ["*"]
      read: [/**]
