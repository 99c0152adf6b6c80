# An undefined value passes through attributes, calls and filters to a default, but not through an operator.
- name: Undefined propagation
  hosts: all
  gather_facts: false
  vars:
    rows: [{x: 1}, {}]
    outputs: {ec2-id: {value: i-1}}
  tasks:
    - name: Caught
      debug:
        msg:
          - "{{ a.b[0].c | default(1) }}"
          - "{{ a.split() | first | upper | default(2) }}"
          - "{{ (a is string) | default(3) }}"
          - "{{ rows | map(attribute='x') | map('default', 4) }}"
          - "{{ rows | selectattr('x', 'defined') }}"
          - "{{ true | ternary(5, a) }}"
          - "{{ lookup('vars', 'a') | default(6) }}"
    - name: Added
      debug:
        msg: "{{ (a + 1) | default(0) }}"
      ignore_errors: true
    - name: Joined
      debug:
        msg: "{{ (a ~ 'x') | default(0) }}"
      ignore_errors: true
    - name: As a key
      debug:
        msg: "{{ rows[a] | default(0) }}"
      ignore_errors: true
    - name: In a joined list
      debug:
        msg: "{{ rows | map(attribute='x') | join }}"
      ignore_errors: true
    - name: In JSON
      debug:
        msg: "{{ [a] | to_json }}"
      ignore_errors: true
    - name: A hyphen
      debug:
        msg: "{{ outputs.ec2-id.value }}"
      ignore_errors: true
    - name: "Named after {{ a }}"
      debug:
        var: rows[1].x
