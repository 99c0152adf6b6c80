- name: describes the shell
  setup:
    - command: uname -m
      register: machine
  task:
    elf_info: {path: /bin/sh}
  changed: false
  assert:
    - result.architecture == machine.stdout
    - result.interpreter is match("/lib.*/ld-")

- name: refuses a script
  given:
    script: "#!/bin/sh\n"
  task:
    elf_info: {path: "{{ scratch }}/script"}
  fails: is not a 64-bit
