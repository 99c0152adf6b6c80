- name: stat describes a file
  given: {note: "a\n"}
  task:
    stat: {path: "{{ scratch }}/note"}
  changed: false
  assert: ["result.stat.size == 2 and result.stat.checksum == '3f786850e387550fdab836ed7e6dc881de23001b'"]

- name: slurp reads a file
  given: {note: "a\n"}
  task:
    slurp: {src: "{{ scratch }}/note"}
  changed: false
  assert: [result.content == 'YQo=']

- name: stat knows no type for a link to nothing
  setup:
    - command: ln -s nothing {{ scratch }}/link
  task:
    stat: {path: "{{ scratch }}/link"}
  changed: false
  assert: [result.stat.mimetype == 'unknown']
