# Files written with to_nice_yaml and to_nice_json are the same byte for byte.
- hosts: all
  gather_facts: false
  vars:
    config:
      quoted: ["yes", "0644", "1.10", "", "a: b", "2020-01-01", "12:30"]
      typed: [yes, 0644, 1.10, ~, 2020-01-01, 1.0e+20]
      motd: "Grüße 🎉"
      script: "first line\nsecond line\n"
      long: a sentence that is long enough to be folded, because it runs well past the eightieth column
      empty: {list: [], map: {}}
  tasks:
    - file: {path: "{{ playbook_dir }}/out", state: directory, mode: "0755"}
    - copy: {dest: "{{ playbook_dir }}/out/{{ item.name }}", content: "{{ item.text }}", mode: "0644"}
      loop:
        - {name: nice.yml, text: "{{ config | to_nice_yaml(indent=2) }}"}
        - {name: flow.yml, text: "{{ config | to_yaml }}"}
        - {name: nice.json, text: "{{ config | to_nice_json }}"}
        - {name: flat.json, text: "{{ config | to_json }}"}
      loop_control: {label: "{{ item.name }}"}
