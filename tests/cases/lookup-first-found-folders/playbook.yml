# first_found looks in the folder that suits the task, and as a loop passes over undefined names.
- hosts: all
  gather_facts: false
  tasks:
    - include_vars: "{{ lookup('first_found', ['none.yml', 'os.yml']) }}"
    - debug: {var: found_in}
    - debug: {msg: "{{ item | relpath(playbook_dir) }}"}
      with_first_found: ["{{ missing }}.yml", os.yml]
    - debug: {msg: "{{ item | relpath(playbook_dir) }}"}
      with_first_found: [{files: [none.yml, os.yml], paths: [nowhere, vars]}]
    - debug: {msg: "{{ item }}"}
      with_first_found: [{files: [none.yml], skip: true}]
    - debug:
        msg:
          - >-
            {{ lookup('first_found', 'none.yml', errors='ignore') }}
          - >-
            {{ query('first_found', 'none.yml', skip=true) }}
