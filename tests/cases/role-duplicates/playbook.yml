# A role runs again only if its parameters, vars, tags or condition differ, or if it allows duplicates.
- hosts: all
  gather_facts: false
  roles:
    - once
    - {role: once}
    - {role: once, x: 1, y: 2}
    - {name: once, y: 2, x: 1}
    - {role: once, vars: {x: 3}}
    - {role: once, vars: {x: 3}}
    - {role: once, tags: t}
    - {role: once, tags: [t]}
    - {role: once, when: true}
    - again
    - again
  tasks:
    - import_role: {name: once, allow_duplicates: false}
    - import_role: {name: once, allow_duplicates: false}
    - include_role: {name: again}
