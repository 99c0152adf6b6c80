- name: find matches names and content
  given: {a.log: "error\n", b.log: "fine\n", deep/c.log: "error\n", d.txt: "error\n"}
  task:
    find: {paths: "{{ scratch }}", patterns: "*.log", contains: error, recurse: true}
  changed: false
  assert: ["result.files | map(attribute='path') | map('basename') | sort == ['a.log', 'c.log']"]

- name: find refuses a number for a mode
  task:
    find: {paths: "{{ scratch }}", mode: 644}
  fails: not a string

- name: an empty mode is no condition
  given: {a: ""}
  task:
    find: {paths: "{{ scratch }}", mode: ""}
  changed: false
  assert: [result.matched == 1]
