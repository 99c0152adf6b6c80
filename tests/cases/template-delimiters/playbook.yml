# Delimiters come from parameters or a header, and do not apply to the variables that a template reads.
- name: Delimiters
  hosts: all
  gather_facts: false
  vars:
    port: 80
    address: "host:{{ port }}"
  tasks:
    - name: Make the output folder
      file: {path: "{{ playbook_dir }}/out", state: directory}
      run_once: true
    - name: Parameters
      template:
        src: square.j2
        dest: "{{ playbook_dir }}/out/square.txt"
        variable_start_string: "[["
        variable_end_string: "]]"
        block_start_string: "[%"
        block_end_string: "%]"
        comment_start_string: "[#"
        comment_end_string: "#]"
    - name: Line statements
      template:
        src: lines.j2
        dest: "{{ playbook_dir }}/out/lines.txt"
    - name: A lookup
      debug:
        msg: "{{ lookup('template', 'part.j2', variable_start_string='[[', variable_end_string=']]', template_vars={'port': 1}) }}"
    - name: A list is no delimiter
      template:
        src: square.j2
        dest: "{{ playbook_dir }}/out/refused.txt"
        comment_end_string: "{{ ['a', 'b'] }}"
      ignore_errors: true
