- name: file makes folders
  task:
    file: {path: "{{ scratch }}/a/b", state: directory, mode: "0750"}
  assert: [result.mode == "0750"]

- name: file makes a hard link
  given: {first: text}
  task:
    file: {path: "{{ scratch }}/second", src: "{{ scratch }}/first", state: hard}
  files: {second: text}

- name: file removes a tree
  given: {tree/deep/leaf: text}
  task:
    file: {path: "{{ scratch }}/tree", state: absent}
  files: {tree: null}

- name: file takes an empty mode for none
  task:
    file: {path: "{{ scratch }}/folder", state: directory, mode: ""}
  assert: [result.state == "directory"]

- name: file predicts no folder below a file
  given: {plain: text}
  task:
    file: {path: "{{ scratch }}/plain/a/b", state: directory}
  fails: ot a directory
  assert: [check is failed]

- name: file names no source for a link that it does not follow
  setup:
    - command: ln -s nothing {{ scratch }}/link
  task:
    file: {path: "{{ scratch }}/link", state: link}
  changed: false
  assert: [result.src is none]

- name: file without follow makes a hard link to a symlink itself
  given: {first: text}
  setup:
    - command: ln -s first {{ scratch }}/link
  task:
    file: {path: "{{ scratch }}/second", src: "{{ scratch }}/link", state: hard, follow: false}
  verify:
    - command: test -L {{ scratch }}/second

- name: file leaves no folders whose attributes it could not set
  task:
    file: {path: "{{ scratch }}/a/b", state: directory, mode: "0755", attributes: "+?"}
  fails: no flag
  files: {a: null}

- name: file puts a hard link into a linked folder, even without follow
  given: {first: text, real/: null}
  setup:
    - command: ln -s real {{ scratch }}/link
  task:
    file: {path: "{{ scratch }}/link", src: "{{ scratch }}/first", state: hard, follow: false}
  files: {real/first: text}

- name: a last slash does not name a link to nothing
  setup:
    - command: ln -s nothing {{ scratch }}/link
  task:
    file: {path: "{{ scratch }}/link/", state: absent}
  changed: false
  verify:
    - command: test -L {{ scratch }}/link

- name: a last slash does not name a link to a file
  given: {real: text}
  setup:
    - command: ln -s real {{ scratch }}/link
  task:
    file: {path: "{{ scratch }}/link/", state: absent}
  fails: is not a directory

- name: a temporary folder in a setgid one keeps the bit
  given: {shared/: null}
  setup:
    - file: {path: "{{ scratch }}/shared", mode: "2755"}
  task:
    tempfile: {path: "{{ scratch }}/shared", state: directory}
  changed: always
  assert: [result.mode == '02700']
