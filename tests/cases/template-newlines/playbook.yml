# Line endings follow newline_sequence whatever the source has, and the newlines that end a file are kept.
- name: Newlines
  hosts: all
  gather_facts: false
  vars:
    text: "x\ny"
  tasks:
    - name: Make the output folder
      file: {path: "{{ playbook_dir }}/out", state: directory}
      run_once: true
    - name: Windows source
      template:
        src: windows.j2
        dest: "{{ playbook_dir }}/out/windows.txt"
    - name: Windows result
      template:
        src: unix.j2
        dest: "{{ playbook_dir }}/out/crlf.txt"
        newline_sequence: '\r\n'
    - name: Blank lines at the end
      template:
        src: blank.j2
        dest: "{{ playbook_dir }}/out/blank.txt"
    - name: Blank lines on Windows
      template:
        src: blank.j2
        dest: "{{ playbook_dir }}/out/blank-crlf.txt"
        newline_sequence: '\r\n'
    - name: No Jinja at all
      template:
        src: static.j2
        dest: "{{ playbook_dir }}/out/static.txt"
    - name: A byte-order mark
      template:
        src: marked.j2
        dest: "{{ playbook_dir }}/out/marked.txt"
    - name: A tag at the end
      template:
        src: tag.j2
        dest: "{{ playbook_dir }}/out/tag.txt"
    - name: Only a dictionary
      template:
        src: lone.j2
        dest: "{{ playbook_dir }}/out/lone.txt"
    - name: Nothing
      template:
        src: nothing.j2
        dest: "{{ playbook_dir }}/out/nothing.txt"
    - name: Empty
      template:
        src: empty.j2
        dest: "{{ playbook_dir }}/out/empty.txt"
    - name: Read the bytes
      slurp: {src: "{{ playbook_dir }}/out/{{ item }}.txt"}
      loop: [windows, crlf, blank-crlf, static]
      register: read
    - name: Show the bytes
      debug:
        msg: "{{ read.results | map(attribute='content') | map('b64decode') }}"
