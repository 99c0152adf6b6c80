# Braces in data stay text through parsing filters, lookups, other hosts, included variables and loops.
- name: Routes
  hosts: all
  gather_facts: false
  vars:
    tree: !unsafe {a: ["{{ 6 * 7 }}"]}
  tasks:
    - name: Hear braces
      command: cat "{{ playbook_dir }}/files/braces.txt"
      register: heard
    - name: Routes
      debug:
        msg:
          - "{{ (heard.stdout | to_json | from_yaml) }}"
          - "{{ {'k': heard.stdout} | to_json | from_json }}"
          - "{{ lookup('vars', 'heard').stdout }}"
          - "{{ lookup('list', heard.stdout) }}"
          - "{{ hostvars[inventory_hostname].heard.stdout }}"
          - "{{ lookup('template', 'echo.j2', template_vars={'text': heard.stdout}) }}"
          - "{{ '{' ~ '{ 6 * 7 }}' }}"
          - "{{ tree }}"
          - "{{ '%s' % heard.stdout }}"
    - name: A with loop
      debug: {msg: "{{ item }}"}
      with_items: ["{{ heard.stdout_lines }}"]
    - name: As a variable to show
      debug: {var: "{{ heard.stdout }}"}
      ignore_errors: true
    - name: As an assertion
      assert: {that: "{{ heard.stdout_lines }}"}
      ignore_errors: true
