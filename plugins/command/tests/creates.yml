- name: shell runs until its file exists
  task:
    shell: {cmd: echo made >made, chdir: "{{ scratch }}", creates: made}
  files: {made: "made\n"}

- name: command has nothing to run, and no need to
  task:
    command: {cmd: " ", removes: "{{ scratch }}/nothing"}
  changed: false

- name: command has nothing to run
  task:
    command: {cmd: " "}
  fails: no command given
  assert: [result.rc == 257]

- name: shell runs a blank script
  task:
    shell: {cmd: " ", creates: "{{ scratch }}/nothing"}
  changed: always
