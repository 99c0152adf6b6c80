# A prompt's default may use `vars_files`, and its answer may name one.
- hosts: n1
  gather_facts: false
  vars_files: [common.yml, "{{ stage }}.yml"]
  vars_prompt:
    - {name: stage, default: "{{ usual_stage }}", private: false}
  tasks:
    - debug:
        msg: "{{ stage }} has {{ replicas }}"
