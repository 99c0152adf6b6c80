# The engine's own actions, in the order of `Action`. Playbooks match on the words of `if_unknown`.
format: 1
modules:
  - name: add_host
    summary: Adds a host to the inventory, for the rest of the run. Any other argument becomes its variable.
    check_mode: true
    open: true
    parameters:
      name: {strict: true, description: "The host, perhaps with a port after a colon."}
      hostname: {type: raw, description: The same as `name`.}
      host: {type: raw, description: "The same as `name`, and a variable too."}
      groups: {type: raw, description: "Its groups, as a list or with commas between them."}
      groupname: {type: raw, description: The same as `groups`.}
      group: {type: raw, description: "The same as `groups`, and a variable too."}

  - name: assert
    summary: Fails unless conditions hold.
    check_mode: true
    parameters:
      that: {type: raw, required: true, description: "A condition, or a list of them."}
      fail_msg: {type: raw, if_null: refused, description: The message if one does not hold.}
      msg: {type: raw, if_null: refused, description: The same as `fail_msg`.}
      success_msg: {type: raw, if_null: refused, description: The message if all hold.}
      quiet: {type: bool, default: false, description: Show the result only as any other task's.}

  - name: async_status
    summary: Looks at an `async` job.
    check_mode: true
    parameters:
      jid: {required: true, strict: true, if_null: refused, description: The job's id.}
      mode: {default: status, choices: [status, cleanup], if_null: as_omitted, description: "`cleanup` removes its file."}

  - name: debug
    summary: Shows a message or a variable.
    check_mode: true
    parameters:
      msg: {type: raw, description: What to show.}
      var: {type: raw, description: An expression to show the value of.}
      verbosity: {type: int, default: 0, description: Skip the task unless `-v` is given this often.}
    exclusive: [[msg, var]]

  - name: fail
    summary: Fails the task.
    check_mode: true
    if_unknown: "Invalid options for fail: {parameter}"
    parameters:
      msg: {type: raw, description: Why.}

  - name: gather_facts
    summary: Runs the modules that gather facts, with the arguments that each takes.
    check_mode: true
    open: true

  - name: group_by
    summary: Puts the host in a group, for the rest of the run.
    check_mode: true
    if_unknown: "Invalid options for group_by: {parameter}"
    parameters:
      key: {required: true, strict: true, if_null: refused, description: The group. Its spaces become hyphens.}
      parents: {type: raw, default: all, if_null: refused, description: "The group's parent, or a list of them."}

  - name: include_vars
    summary: Reads variables from a file, or from the files of a folder.
    check_mode: true
    free_form: file
    if_unknown: "{parameter} is not a valid option in include_vars"
    parameters:
      file: {strict: true, description: The file. It is looked for in `vars` too.}
      dir: {strict: true, description: The folder.}
      name: {type: raw, description: A variable to put them all in.}
      depth: {type: float, description: "How many levels of folders to read, or with 0, all."}
      files_matching: {type: raw, description: A regular expression that the files' names must match.}
      ignore_files: {type: raw, description: Regular expressions for the ends of names to leave out.}
      extensions:
        type: list
        elements: str
        strict: true
        if_null: refused
        description: Those of the files to read. By default, `yaml`, `yml` and `json`.
      ignore_unknown_extensions: {type: bool, description: "Leave other files out, instead of failing."}
      hash_behaviour:
        choices: [replace, merge, ""]
        if_null: as_omitted
        description: Whether a mapping replaces the variable of its name, or is merged with it.

  - name: pause
    summary: Waits for a time, or for an answer.
    check_mode: true
    parameters:
      minutes: {type: float, if_null: as_omitted, description: How long to wait.}
      seconds: {type: float, if_null: as_omitted, description: How long to wait.}
      prompt: {type: raw, description: The question.}
      echo: {type: bool, default: true, description: Show the answer as it is typed.}
    exclusive: [[minutes, seconds]]

  - name: set_fact
    summary: Sets a host's variables, which are its other arguments.
    check_mode: true
    open: true
    parameters:
      cacheable: {type: bool, default: false, description: "Make them facts too, which the fact cache keeps."}

  - name: set_stats
    summary: Records values for the recap.
    check_mode: true
    if_unknown: "Invalid options for set_stats: {parameter}"
    parameters:
      data: {type: dict, strict: true, if_null: refused, description: The values by their names.}
      per_host: {type: bool, default: false, if_null: as_omitted, description: Record them for the host alone.}
      aggregate: {type: bool, default: true, if_null: as_omitted, description: Add each to what is recorded already.}

  - name: validate_argument_spec
    summary: Checks a role's variables.
    check_mode: true
    parameters:
      argument_spec: {type: dict, required: true, strict: true, description: The role's options.}
      provided_arguments: {type: dict, strict: true, if_null: refused, description: Values that go before variables.}
      validate_args_context: {type: raw, description: What the result says was checked.}

  - name: wait_for_connection
    summary: Waits until the host can be logged in to.
    if_unknown: "Invalid options for wait_for_connection: {parameter}"
    parameters:
      delay: {type: float, default: 0, description: The seconds before the first try.}
      sleep: {type: float, default: 1, description: The seconds between tries.}
      timeout: {type: float, default: 600, description: The seconds after which it fails.}
      connect_timeout: {type: float, default: 5, description: The seconds that one try waits for the network.}
