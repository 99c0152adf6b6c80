format: 1
modules:
  - name: pip
    aliases: [ansible.builtin.pip]
    summary: Installs and removes Python packages.
    description: >-
      It drives the host's pip, and needs neither `packaging` nor `setuptools`. In check mode, `requirements`,
      `extra_args`, paths and URLs always count as a change, since finding out would run their code.
    check_mode: true
    parameters:
      name:
        type: list
        elements: str
        if_null: as_omitted
        description: The packages, each as pip takes one, such as `flask>=3,<4`, a path or a URL.
      version:
        description: The version of the one package in `name`.
      requirements:
        if_null: as_omitted
        description: A requirements file on the host.
      state:
        choices: [present, absent, latest, forcereinstall]
        default: present
        description: "`latest` upgrades too, and `forcereinstall` installs again whatever is there."
      virtualenv:
        type: path
        description: A virtual environment to work in. It is made if it is missing.
      virtualenv_command:
        type: path
        default: virtualenv
        description: The command that makes it, such as `python3 -m venv`, which is also used on a host with no `virtualenv`.
      virtualenv_python:
        description: The Python that `virtualenv` makes it for.
      virtualenv_site_packages:
        type: bool
        default: false
        description: Let a new environment see the system's packages.
      executable:
        type: path
        description: The pip to run, by name or path.
      interpreter:
        default_from: [python]
        description: >-
          The Python whose pip is run, and that an environment is made for. It is playbox's own parameter, and
          defaults to `ansible_python_interpreter`, and then to the host's newest Python.
      extra_args:
        description: More arguments for pip, split as a shell would.
      editable:
        type: bool
        default: false
        description: Install each package in editable mode.
      break_system_packages:
        type: bool
        default: false
        description: Allow changes to a Python that the system's package manager looks after.
      chdir:
        type: path
        description: The folder to run pip in.
      umask:
        description: The umask for pip, in octal.
    exclusive: [[name, requirements], [executable, virtualenv]]
    one_of: [[name, requirements]]
    returns:
      cmd: The pip command.
      name: The packages that were asked for.
      version: The version that was asked for.
      requirements: The requirements file.
      virtualenv: The virtual environment.
      state: The state that was asked for.
      stdout: What pip printed.
      stderr: What it printed as errors.
    examples: |
      - ansible.builtin.pip:
          requirements: /srv/shop/requirements.txt
          virtualenv: /srv/shop/venv
    needs:
      # A virtual environment's pip can be anywhere, and a package runs its own code as it installs.
      run: ["*"]
      env: [TMPDIR]
