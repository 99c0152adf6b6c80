# Each entry point is validated first, even when its tags are not selected, unless that is turned off.
- hosts: all
  gather_facts: false
  roles:
    - {role: app, port_number: "80"}
  tasks:
    - import_role: {name: app, tasks_from: remove, rolespec_validate: false}
      tags: pick
    - tags: pick
      block:
        - include_role: {name: app, tasks_from: remove}
          vars: {mode: roughly}
      rescue:
        - debug: {var: ansible_failed_result.validate_args_context.argument_spec_name}
