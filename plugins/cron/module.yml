format: 1
modules:
  - name: cron
    aliases: [ansible.builtin.cron]
    summary: Keeps a job or a variable in a crontab.
    description: "A job is found by the comment above it, `#Ansible: ` and its name, so Ansible and playbox can share a crontab."
    check_mode: true
    takes_turns: true
    parameters:
      name:
        required: true
        description: What identifies the job, or with `env`, the variable's name.
      job:
        aliases: [value]
        description: The command, on one line, or with `env`, the variable's value.
      state:
        choices: [present, absent]
        default: present
        description: Whether the entry should be there.
      user:
        description: Whose crontab to change, by default the task's own user's. In a `cron_file`, who runs the job.
      cron_file:
        type: path
        description: A file to use instead of a user's crontab, relative to `/etc/cron.d`. It is removed with its last entry.
      minute: {default: "*", description: The minute field.}
      hour: {default: "*", description: The hour field.}
      day: {default: "*", aliases: [dom], description: The field for the day of the month.}
      month: {default: "*", description: The month field.}
      weekday: {default: "*", aliases: [dow], description: The field for the day of the week.}
      special_time:
        choices: [reboot, hourly, daily, weekly, monthly, yearly, annually]
        description: A named schedule, instead of the five fields.
      disabled:
        type: bool
        default: false
        description: Keep the job, but as a comment.
      env:
        type: bool
        default: false
        description: Set a variable instead of a job. A new one goes at the top.
      insertafter:
        description: With `env`, the variable that a new one goes after.
      insertbefore:
        description: With `env`, the variable that a new one goes before.
      backup:
        type: bool
        default: false
        description: Before a change, save the crontab under `/tmp`.
    exclusive: [[insertafter, insertbefore]]
    required_if:
      - {parameter: state, value: present, requires: [job]}
    returns:
      jobs: The names of the crontab's jobs.
      envs: The names of its variables.
      backup_file: Where the old crontab was saved.
    examples: |
      - ansible.builtin.cron:
          name: expire carts
          hour: "3"
          minute: "15"
          job: /srv/shop/bin/expire
    needs:
      # `cron_file` may be an absolute path to anywhere.
      write: [/**]
      run: [crontab]
      allow: [system]
