- hosts: localhost
  gather_facts: false
  module_defaults:
    community.general.terraform:
      project_path: stack
      binary_path: "{{ binary }}"
      variables: {password: "a ${b} \"c\" %{d}-canary", names: '["one", "two"]', tags: {team: web}}
  tasks:
    - {community.general.terraform: {force_init: true, backend_config: {path: "kept here.tfstate"}}, check_mode: true, diff: true, register: dry}
    - {stat: {path: stack/kept here.tfstate}, register: state}
    - {community.general.terraform: {}, loop: [1, 2], register: applied}
    - debug: {var: applied.results.1.outputs}
    - assert:
        that:
          - dry is changed and not state.stat.exists
          - applied.results | map(attribute='changed') == [true, false]
          - outputs.password.value == 'a ${b} "c" %{d}-' ~ 'canary' and outputs.password.sensitive
          - outputs.names.value == ['one', 'two'] and outputs.team.value == 'web'
      vars: {outputs: "{{ applied.results[1].outputs }}"}

    - {community.general.terraform: {variables: {names: [one]}, check_destroy: true}, register: guarded, ignore_errors: true}
    - {community.general.terraform: {variables: {nmaes: [one]}}, register: misspelt, ignore_errors: true}
    - {community.general.terraform: {variables: {}, variables_files: [three.tfvars], state: planned, plan_file: saved}, register: planned}
    - {community.general.terraform: {variables: {names: [ignored]}, plan_file: saved}, register: saved}
    - {community.general.terraform: {workspace: staging, targets: ['terraform_data.named["one"]']}, register: staging}
    - {command: "{{ binary }} -chdir=stack workspace show", register: selected}
    - {community.general.terraform: {workspace: staging, state: absent, purge_workspace: true}, loop: [1, 2], register: purged}
    - {community.general.terraform: {state: absent}, loop: [1, 2], register: destroyed}
    - assert:
        that:
          - guarded is failed and 'terraform_data.named["two"]' in guarded.msg
          - misspelt is failed and 'nmaes' in misspelt.msg
          - planned is not changed and saved is changed and saved.outputs.names.value == ['three']
          - "'1 added' in staging.stdout and selected.stdout == 'default'"
          - purged.results | map(attribute='changed') == [true, false]
          - destroyed.results | map(attribute='changed') == [true, false]
