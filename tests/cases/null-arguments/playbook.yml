# A null only leaves a parameter unset if it has no default, choices or requirement.
- hosts: all
  gather_facts: false
  vars: {blank: null}
  ignore_errors: true
  tasks:
    - shell: mkdir out && cd out && for name in kept edited defaults; do echo old > $name; done
    - name: Unset
      lineinfile: {path: out/edited, line: more, regexp: "{{ blank }}", mode: null, validate: null}
    - name: Empty text
      blockinfile: {path: out/edited, block: inside, marker_begin: "{{ blank }}"}
    - name: An empty field of a schedule
      cron: {name: job, job: "true", user: root, minute: "{{ blank }}", cron_file: "{{ playbook_dir }}/out/cron"}
    - name: Not a boolean
      lineinfile: {path: out/kept, line: more, backup: "{{ blank }}"}
    - name: Not a list
      find: {paths: out, patterns: "{{ blank }}"}
    - name: Not a number
      wait_for: {path: out, timeout: "{{ blank }}"}
    - name: Not a choice
      file: {path: out/kept, mode: "0600", state: "{{ blank }}"}
    - name: Still exclusive
      lineinfile: {path: out/kept, line: more, insertafter: old, insertbefore: "{{ blank }}"}
    - name: Not exclusive where the module decides
      wait_for: {path: out, port: "{{ blank }}"}
    - name: An alias wins
      lineinfile: {path: out/kept, line: more, value: "{{ blank }}"}
    - name: Where Ansible has no default
      find: {paths: out, excludes: "{{ blank }}"}
    - name: Read as false
      template: {src: blocks.j2, dest: out/blocks, trim_blocks: "{{ blank }}", follow: "{{ blank }}"}
    - name: No failure on a missing file
      fetch: {src: missing, dest: out, fail_on_missing: "{{ blank }}"}
    - name: From module_defaults
      copy: {dest: out/defaults, content: new}
      module_defaults: {copy: {force: null}}
    - name: Over module_defaults
      copy: {dest: out/plain, content: new, mode: null}
      module_defaults: {copy: {mode: "0600"}}
    - name: A role's options
      validate_argument_spec:
        argument_spec: "{{ (lookup('file', 'roles/typed/meta/argument_specs.yml') | from_yaml).argument_specs.main.options }}"
        provided_arguments: "{{ {'text': 'a', 'anything': 1} | combine(item) }}"
      loop:
        - {text: null}
        - {flag: null}
        - {count: null}
        - {colour: null}
        - {shade: null}
        - {anything: null}
        - {numbers: [null]}
        - {pair: null}
        - {pair: {size: null}}
        - {pair: {left: a, right: null}}
        - {pair: {kind: left, left: null}}
    - name: A role's variables
      include_role: {name: typed}
      vars: {text: null, anything: null, count: null}
