# Which options of the controller's own actions take a null or an empty value.
- hosts: all
  gather_facts: false
  ignore_errors: true
  vars: {blank: null}
  tasks:
    - debug: {msg: a, verbosity: "{{ blank }}"}
    - assert: {that: true, fail_msg: "{{ blank }}"}
    - assert: {that: true, msg: "{{ blank }}"}
    - assert: {that: true, success_msg: "{{ blank }}"}
    - assert: {that: true, quiet: "{{ blank }}"}
    - set_fact: {a: 1, cacheable: "{{ blank }}"}
    - group_by: {key: a, parents: "{{ blank }}"}
    - pause: {echo: "{{ blank }}"}
    - pause: {prompt: [one, two], seconds: "{{ blank }}"}
    - wait_for_connection: {delay: "{{ blank }}"}
    - validate_argument_spec: {argument_spec: {}, provided_arguments: "{{ blank }}"}
    - debug: {msg: a, verbosity: "{{ 1.5 }}"}
    - set_stats: {aggregate: "{{ blank }}"}
    - set_stats: {data: "{{ blank }}"}
    - validate_argument_spec: {argument_spec: "{{ {'a': 1} }}"}
    - add_host: {name: added, groups: {}}
    - include_vars: {dir: vars, extensions: "{{ blank }}"}
    - include_vars: {dir: ""}
    - include_vars: {file: one.yml, name: "", hash_behaviour: ""}
    - debug: {msg: "{{ [one, a is defined] }}"}
    - debug: {msg: "{{ query('inventory_hostnames', blank) }}"}
