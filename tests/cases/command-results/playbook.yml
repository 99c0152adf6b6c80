- hosts: all
  gather_facts: false
  environment: {WORD: hello}
  tasks:
    - name: Make a folder whose name looks like a wildcard
      shell: mkdir -p 'out/[a]' && touch 'out/[a]/done.txt'

    - name: Run
      command: "{{ item }}"
      loop:
        - echo $WORD ${WORD} $UNSET_WORD 'a  b' * | cat
        - "false"
        - no-such-program
      register: words
      ignore_errors: true

    - name: Leave variables alone
      command: {argv: [echo, $WORD, 1], expand_argument_vars: false}
      register: literal

    - name: Read input
      shell: {cmd: cat; echo oh >&2, stdin: "a\n", strip_empty_ends: false}
      register: input

    - name: Die of a signal
      shell: kill -9 $$
      register: killed
      ignore_errors: true

    - name: Look for files from the folder
      command: {cmd: "true", chdir: "out/[a]", creates: "{{ item.0 }}", removes: "{{ item.1 }}"}
      loop: [["*.txt", "."], [missing, "*.log"], [missing, done.txt]]
      register: guarded

    - name: Predict
      command: {cmd: "false", creates: "{{ item }}"}
      loop: [out, missing]
      check_mode: true

    - name: Fail in a missing folder
      command: {cmd: "true", chdir: missing, creates: /}
      ignore_errors: true

    - name: Show
      debug:
        msg:
          - "{{ words.results | map(attribute='rc') }}"
          - "{{ words.results[0].cmd }}"
          - "{{ [words.results[0].stdout, literal.stdout, input.stdout, input.stderr, killed.rc] }}"
          - "{{ guarded.results | map(attribute='stdout') }}"
          - "{{ guarded.results | map(attribute='msg') }}"
          - "{{ input.delta is match('0:00:[0-9]{2}[.][0-9]{6}$') and input.end >= input.start }}"
