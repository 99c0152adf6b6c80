# What the controller's own actions do with a value of another kind than they ask for, or an empty one.
- hosts: all
  gather_facts: false
  ignore_errors: true
  tasks:
    - add_host: {name: a, host: {address: 10.0.0.1}}
    - add_host: {name: b, host: 5}
    - add_host: {name: c, host: false, hostname: []}
    - assert: {that: ["hostvars.a.host is mapping", "hostvars.b.host == 5", "hostvars.c.host is false"]}
    - add_host: {name: d, groups: 2024}
    - add_host: {name: d, group: true}
    - include_vars: {dir: v, ignore_files: 1}
    - include_vars: {dir: v, ignore_files: {a.yml: 1}}
    - debug: {var: 0}
    - include_vars: {dir: bare, extensions: ["", yml]}
    - assert: {that: bare == 1}
    - include_vars: {dir: v, ignore_files: [""]}
    - assert: {that: a is undefined}
