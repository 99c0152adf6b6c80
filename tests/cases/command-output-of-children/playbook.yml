- hosts: all
  gather_facts: false
  tasks:
    - name: What a child prints after the shell has ended is kept
      shell: (sleep 0.4; echo late) & echo early
      register: printed
    - debug: {var: printed.stdout_lines}
    - name: A locale that the host lacks gives way to C.UTF-8
      shell: echo "$LC_CTYPE"
      environment: {LANG: xx_YY.UTF-8, LC_ALL: "", LC_CTYPE: ""}
      register: locale
    - debug: {var: locale.stdout}
