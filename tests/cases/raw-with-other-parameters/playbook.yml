# Playbooks give `raw` the parameters of `command`. They are taken out of the text, and do nothing.
- hosts: all
  gather_facts: false
  tasks:
    - raw: echo ran creates=/etc removes=/nowhere
      args: {warn: false}
      register: result
    - debug: {var: result.stdout_lines}
