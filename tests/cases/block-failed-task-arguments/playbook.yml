# ansible_failed_task has the arguments that the task ran with.
- hosts: all
  gather_facts: false
  vars: {word: absent}
  module_defaults: {stat: {follow: true}}
  tasks:
    - block:
        - stat: {path: "{{ word }}", get_mime: "{{ omit }}"}
          failed_when: true
      rescue:
        - set_fact: {word: later}
        - debug: {var: ansible_failed_task.args}
    - block:
        - command: "false {{ word }}"
      rescue:
        - debug: {var: ansible_failed_task.args}
