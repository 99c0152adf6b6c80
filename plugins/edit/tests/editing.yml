- name: lineinfile replaces the last match, and keeps CRLF
  given: {conf: "port 1\r\nport 2\r\nend\r\n"}
  task:
    lineinfile: {path: "{{ scratch }}/conf", regexp: ^port, line: port 3}
  files: {conf: "port 1\r\nport 3\r\nend\r\n"}

- name: lineinfile needs its file
  task:
    lineinfile: {path: "{{ scratch }}/conf", line: a}
  fails: does not exist

- name: blockinfile adds a marked block
  given: {conf: "start\n"}
  task:
    blockinfile: {path: "{{ scratch }}/conf", block: a, marker: "# {mark}"}
  files: {conf: "start\n# BEGIN\na\n# END\n"}

- name: replace changes every match
  given: {conf: "a=1\nb=1\n"}
  task:
    replace: {path: "{{ scratch }}/conf", regexp: =1$, replace: =2}
  files: {conf: "a=2\nb=2\n"}
