- name: assemble joins fragments by name
  given: {parts/2: "b\n", parts/1: "a\n"}
  task:
    assemble: {src: "{{ scratch }}/parts", dest: "{{ scratch }}/whole"}
  files: {whole: "a\nb\n"}

- name: assemble tells what the validating program said
  given: {parts/1: "a\n"}
  task:
    assemble: {src: "{{ scratch }}/parts", dest: "{{ scratch }}/whole", validate: cat %s}
  assert: ["result.validation.rc == 0 and result.validation.stdout | trim == 'a'", again.validation is undefined]

- name: assemble writes nothing that the program turns down
  given: {parts/1: "a\n"}
  task:
    assemble: {src: "{{ scratch }}/parts", dest: "{{ scratch }}/whole", validate: grep b %s}
  fails: failed to validate
  files: {whole: null}

- name: assemble from the controller goes into a folder
  given: {out/: null}
  task:
    assemble: {src: "{{ playbook_dir }}", regexp: ^assembling, dest: "{{ scratch }}/out", remote_src: false}
  verify:
    - command: grep -q 'goes into a folder' {{ scratch }}/out/src

- name: assemble on the controller refuses a regexp that is not text
  given: {out: kept}
  task:
    assemble: {src: /etc/skel, dest: "{{ scratch }}/out", remote_src: false, regexp: false}
  fails: regexp must be text
  files: {out: kept}
