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

- name: replace has no rc of 0 when it fails
  given: {conf: "a\n"}
  task:
    replace: {path: "{{ scratch }}/conf", regexp: "("}
  fails: Unable to process
  assert: [result.rc is undefined]

- name: lineinfile with backrefs and no match ends the line that is there
  given: {conf: "a\nb"}
  task:
    lineinfile: {path: "{{ scratch }}/conf", regexp: nothing, line: b, backrefs: true}
  files: {conf: "a\nb\n"}

- name: lineinfile shows new flags beside new content
  given: {conf: "a\n"}
  task:
    lineinfile: {path: "{{ scratch }}/conf", line: b, attributes: +d}
    diff: true
  assert: ["check.diff[1].after.attributes == '+d'"]

- name: patch leaves a file that its user may not write
  system: true
  given: {conf: "a\n", change: "--- a\n+++ b\n@@ -1 +1 @@\n-a\n+b\n"}
  setup:
    - shell: chmod -R a+rX {{ scratch }}; chmod 777 {{ scratch }}
  task:
    patch: {src: "{{ scratch }}/change", dest: "{{ scratch }}/conf", remote_src: true}
    become: true
    become_user: nobody
  fails: not writable
  files: {conf: "a\n"}
