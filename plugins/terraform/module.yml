format: 1
modules:
  - name: terraform
    aliases: [community.general.terraform, cloud.terraform.terraform]
    summary: Plans, applies and destroys a Terraform or OpenTofu project.
    description: >-
      It makes a plan and applies that plan. Check mode only plans, after `init` if `force_init` asks for it,
      and `--diff` shows the plan. Variables reach Terraform in a private file, never in its arguments.
      Sensitive outputs can be registered, and are masked in playbox's output. On Ctrl-C, Terraform is
      interrupted and has ten minutes to write its state. Terraform and its providers are programs outside
      Wasm, and can do anything that their user can.
    streams: [init, plan, apply]
    check_mode: true
    parameters:
      project_path:
        type: path
        required: true
        description: The folder with the project's `.tf` files.
      state:
        default: present
        choices: [present, absent, planned]
        description: Apply, destroy, or only write `plan_file`.
      binary_path:
        type: path
        description: The program. By default `terraform`, or else `tofu`.
      force_init:
        type: bool
        default: false
        description: Run `init` first.
      overwrite_init:
        type: bool
        default: true
        description: With `force_init`, run it even if the backend is already set up.
      init_reconfigure:
        type: bool
        default: false
        description: Give `init` the option `-reconfigure`.
      provider_upgrade:
        type: bool
        default: false
        description: Give `init` the option `-upgrade`.
      plugin_paths:
        type: list
        elements: path
        default: []
        if_null: as_omitted
        description: The only folders in which `init` looks for providers.
      backend_config:
        type: dict
        default: {}
        if_null: as_omitted
        description: Backend settings for `init`.
      backend_config_files:
        type: list
        elements: path
        default: []
        if_null: as_omitted
        description: Files of backend settings for `init`.
      workspace:
        description: The workspace, which is created if need be. By default `TF_WORKSPACE`, the one that a `cloud` block names, or else `default`.
      purge_workspace:
        type: bool
        default: false
        description: With `state=absent`, delete the workspace afterwards, unless it is `default`.
      variables:
        type: dict
        default: {}
        if_null: as_omitted
        description: Input variables. They win over `variables_files`.
      complex_vars:
        type: bool
        default: false
        description: Take each string in `variables` literally. Otherwise one for a list, map or object is read as HCL, as `-var` reads it. Lists and dicts work either way.
      variables_files:
        type: list
        elements: path
        default: []
        aliases: [variables_file]
        if_null: as_omitted
        description: Files of input variables.
      targets:
        type: list
        elements: str
        default: []
        description: Plan for only these resources, and what they depend on.
      plan_file:
        type: path
        description: With `state=planned`, where to write the plan. With `state=present`, a plan to apply in place of a new one, which keeps its own targets and all but its ephemeral variables.
      state_file:
        type: path
        description: The state file, for the local backend.
      check_destroy:
        type: bool
        default: false
        description: Fail if the plan would destroy a resource without replacing it.
      lock:
        type: bool
        default: true
        description: Lock the state.
      lock_timeout:
        type: int
        description: Seconds to wait for the lock.
      parallelism:
        type: int
        description: The most operations at once.
      no_color:
        type: bool
        default: true
        description: Keep colour codes out of `stdout` and `stderr`.
    required_if:
      - {parameter: state, value: planned, requires: [plan_file]}
    returns:
      outputs: Each output by name, with its `value`, `type` and whether it is `sensitive`.
      command: The last command that planned or applied.
      stdout: What that command printed.
      stderr: What it printed as errors.
      workspace: The workspace.
    examples: |
      - community.general.terraform:
          project_path: infrastructure
          force_init: true
          variables: {instance_type: t3.micro}
        register: stack
      - ansible.builtin.debug:
          msg: "{{ stack.outputs['ec2-id'].value }}"
    needs:
      read: [$project_path/.terraform/terraform.tfstate, $project_path]
      run: [terraform, tofu, $binary_path]
      env: [TF_WORKSPACE]
      set_env: [TF_WORKSPACE, TF_IN_AUTOMATION]
