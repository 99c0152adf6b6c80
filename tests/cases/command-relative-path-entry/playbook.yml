- hosts: all
  gather_facts: false
  tasks:
    - shell: mkdir -p app/bin && printf '#!/bin/sh\necho own\n' >app/bin/echo && chmod 755 app/bin/echo
    - name: A relative folder on PATH starts at chdir, and keeps its place in the order
      command: {cmd: echo system, chdir: app}
      environment: {PATH: "{{ item }}"}
      loop: ["bin:/usr/bin:/bin", "/usr/bin:/bin:bin", "none:/usr/bin:/bin"]
      register: ran
    - debug: {msg: "{{ ran.results | map(attribute='stdout') }}"}
