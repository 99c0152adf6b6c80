# A condition that cannot be evaluated fails its task, and failed_when sees what changed_when decided.
- hosts: all
  gather_facts: false
  ignore_errors: true
  tasks:
    - command: "true"
      changed_when: missing
      register: first
    - command: "false"
      changed_when: false
      failed_when: second is changed
      register: second
    - command: "true"
      until: missing
      register: third
    - assert:
        that: "{{ checks }}"
        success_msg: both hold
      vars:
        checks: [first is failed, third is failed]
    - debug:
        msg: "{{ [second.failed_when_result, second.rc, second is failed] }}"
    - debug:
        var: second.absent
    - debug:
        verbosity: 1
