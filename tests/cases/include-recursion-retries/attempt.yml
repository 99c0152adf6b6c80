- block:
    - set_fact: {tries: "{{ tries | default(0) + 1 }}"}
    - assert: {that: tries == 3, quiet: true}
  rescue:
    - include_tasks: attempt.yml
  always:
    - debug: {var: tries}
