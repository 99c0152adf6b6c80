- name: shell runs until its file exists
  task:
    shell: {cmd: echo made >made, chdir: "{{ scratch }}", creates: made}
  files: {made: "made\n"}
