# The name of an import, of a role and of a tag can use play, file, role and extra variables.
- hosts: all
  gather_facts: false
  vars: {first: a, wanted: [pick]}
  vars_files: [names.yml]
  roles:
    - {role: "{{ role }}", tags: "{{ wanted }}"}
  tasks:
    - tags: other, pick
      block:
        - import_tasks: "{{ first }}.yml"
        - import_tasks: {file: "{{ second }}.yml"}
        - import_tasks: "{{ from_role }}.yml"
        - import_tasks: "{{ first }}.yml"
          vars: {first: b}
    - debug: {msg: not selected}
