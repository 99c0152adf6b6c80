format: 1
modules:
  - name: python_bridge
    summary: Runs a module that was written for Ansible, outside the sandbox.
    description: >-
      A playbook does not name it. The engine hands it the tasks whose module `--allow-python` or the lock
      allows outside the sandbox. The module that it starts can do anything that the task's user can.
    serves: python
    edits: files
    check_mode: true
    parameters:
      code:
        source: template
        required: true
        description: The module's code. For `python`, a line of JSON for each file that it may import.
      digest:
        required: true
        description: What tells this code from any other.
      style:
        required: true
        choices: [python, json_file, pairs_file, embedded]
        description: How the module takes its arguments.
      main:
        default: ""
        description: The name that a `python` module is imported by.
      input:
        required: true
        description: The arguments, as the module reads them. For `embedded`, the whole script with them in it.
      files:
        type: list
        elements: str
        description: The files that the module names in the usual way, and so may edit.
        unread: The engine has the tasks take turns on them.
      interpreter:
        type: list
        elements: str
        default: []
        description: The program that runs the code, with its arguments. A binary has none.
      candidates:
        type: list
        elements: str
        default: []
        description: Interpreters to choose among. The first that the host has goes before `interpreter`.
    returns:
      status: The module's exit status.
      stdout: What it printed, with its result in it.
      stderr: Its errors.
      interpreter: The candidate that was chosen.
    examples: |
      # playbox run --allow-python site.yml
      - community.general.git_config: {name: user.name, scope: global, value: Deployer}
    needs:
      run: ["*"]
