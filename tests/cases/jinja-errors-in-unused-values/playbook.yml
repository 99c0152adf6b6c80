# A filter, test, lookup or method that fails harms only a template that uses its value.
- hosts: all
  gather_facts: false
  ignore_errors: true
  vars: {nothing: null, text: "not json"}
  tasks:
    - name: The branch that is not chosen
      debug:
        msg:
          - "{{ (nothing is string) | ternary(nothing | basename, 'none') }}"
          - "{{ false | ternary(text | from_json, {}) }}"
          - "{{ true | ternary(1, (nothing | length).x | string) }}"
          - "{{ true | ternary(1, '' is version('1')) }}"
          - "{{ true | ternary(1, text.split('')) }}"
          - "{{ text | default(lookup('file', 'absent')) }}"
          - "{{ text | default(missing | mandatory) }}"
    - name: Items and names that nothing reads
      debug:
        msg:
          - "{{ [text | from_json, 1] | last }}"
          - "{{ {'a': text | from_json, 'b': 1}.b }}"
          - "{{ [1, '/a/b'] | map('dirname') | last }}"
          - "{% set parsed = text | from_json %}fine"
          - "{% macro show(value) %}fine{% endmacro %}{{ show(text | from_json) }}"
    - name: Once it is used, nothing hides it
      debug: {msg: "{{ lookup('vars', item) }}"}
      vars:
        chosen: "{{ true | ternary(text | from_json, {}) }}"
        defaulted: "{{ text | from_json | default({}) }}"
        tested: "{{ (text | from_json) is defined }}"
        joined: "{{ [1, '/a/b'] | map('dirname') | join }}"
        weighed: "{% if text | from_json %}a{% else %}b{% endif %}"
        looped: "{% for each in text | from_json %}a{% else %}b{% endfor %}"
        selected: "{{ [text | from_json] | select('defined') | list }}"
        operator: "{{ true | ternary(1, 1 / 0) }}"
      loop: [chosen, defaulted, tested, joined, weighed, looped, selected, operator]
    - debug: {msg: never}
      when: text | from_json | bool
