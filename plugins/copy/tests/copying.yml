- name: copy writes content
  task:
    copy: {dest: "{{ scratch }}/note", content: "text\n", mode: "0640"}
  files: {note: "text\n"}
  assert: [result.mode == "0640"]

- name: copy without force keeps what is there
  given: {note: old}
  task:
    copy: {dest: "{{ scratch }}/note", content: new, force: false}
  changed: false
  files: {note: old}

- name: assemble joins parts in order
  given: {parts/2: "b\n", parts/1: "a\n"}
  task:
    assemble: {src: "{{ scratch }}/parts", dest: "{{ scratch }}/whole"}
  files: {whole: "a\nb\n"}

- name: copy takes empty modes for none
  given: {note: text}
  task:
    copy: {src: "{{ scratch }}/note", dest: "{{ scratch }}/new/", remote_src: true, mode: "", directory_mode: ""}
  files: {new/note: text}
  assert: ["check.msg == 'dest directory ' ~ scratch ~ '/new would be created'"]

- name: copy predicts no folder in the place of a file
  given: {note: text, plain: text}
  task:
    copy: {src: "{{ scratch }}/note", dest: "{{ scratch }}/plain/", remote_src: true}
  fails: plain
  assert: [check is failed]

- name: copy of a tree on the host makes no folders above dest
  given: {tree/a: text}
  task:
    copy: {src: "{{ scratch }}/tree", dest: "{{ scratch }}/new/deep", remote_src: true}
  fails: does not exist
  files: {new: null}

- name: copy of a tree on the host flags only the folder that it fills
  given: {tree/a: text, out/: null}
  task:
    copy: {src: "{{ scratch }}/tree/", dest: "{{ scratch }}/out", remote_src: true, attributes: +d}
  verify:
    - {stat: {path: "{{ scratch }}/out"}, register: folder}
    - {stat: {path: "{{ scratch }}/out/a"}, register: inner}
    - assert: {that: ["'d' in folder.stat.attr_flags", "'d' not in inner.stat.attr_flags"]}

- name: copy of a tree through a link to nothing gives the folder its mode
  given: {tree/a: text}
  setup:
    - shell: cd {{ scratch }}; chmod 751 tree; ln -s real link
  task:
    copy: {src: "{{ scratch }}/tree/", dest: "{{ scratch }}/link", remote_src: true}
  verify:
    - shell: test $(stat -c %a {{ scratch }}/real) = 751

- name: copy of a tree into a setgid folder gives that folder's group
  system: true
  given: {tree/deep/a: text, shared/: null}
  setup:
    - file: {path: "{{ scratch }}/shared", group: "4321", mode: "02775"}
  task:
    copy: {src: "{{ scratch }}/tree/", dest: "{{ scratch }}/shared/new", remote_src: true}
  verify:
    - shell: test $(stat -c %g {{ scratch }}/shared/new/deep/a) = 4321

- name: copy of a tree that fails to validate leaves no folder private
  given: {tree/sub/a: text}
  setup:
    - shell: cd {{ scratch }}; chmod 751 tree tree/sub
    - {copy: {src: "{{ scratch }}/tree/", dest: "{{ scratch }}/out", remote_src: true, validate: false %s}, ignore_errors: true}
  task:
    copy: {src: "{{ scratch }}/tree/", dest: "{{ scratch }}/out", remote_src: true}
  verify:
    - shell: cd {{ scratch }}; test "$(stat -c %a out out/sub | xargs)" = "751 751"

- name: copy takes an empty src for none
  task:
    copy: {src: "", content: text, dest: "{{ scratch }}/out"}
  files: {out: text}

- name: copy of a tree on the host into a new folder hands down its flags
  given: {tree/a: text}
  task:
    copy: {src: "{{ scratch }}/tree/", dest: "{{ scratch }}/out/", remote_src: true, attributes: +d}
  verify:
    - {stat: {path: "{{ scratch }}/out/a"}, register: inner}
    - assert: {that: "'d' in inner.stat.attr_flags"}

- name: a checksum that is false is none
  task:
    copy: {dest: "{{ scratch }}/a", content: "a\n", checksum: false}
  files: {a: "a\n"}

- name: a new folder of a tree passes on the group of a setgid folder that exists
  system: true
  given: {tree/old/new/a: "a\n", tree/b: "b\n", out/old/: null}
  setup:
    - file: {path: "{{ scratch }}/out/old", group: daemon, mode: "2775"}
    - file: {path: "{{ scratch }}/out", group: bin, mode: "2775"}
  task:
    copy: {src: "{{ scratch }}/tree/", dest: "{{ scratch }}/out", remote_src: true, mode: "0750"}
  verify:
    - shell: cd {{ scratch }}/out; test "$(stat -c %G old/new/a b | xargs) $(stat -c %a .)" = 'daemon bin 750'

- name: a flag that does not exist leaves no file
  task:
    copy: {dest: "{{ scratch }}/a", content: "a\n", attributes: +Q}
  fails: there is no flag
  files: {a: null}

- name: without force, a file on the host replaces a link to nothing
  given: {a: "a\n"}
  setup:
    - command: ln -s nothing {{ scratch }}/link
  task:
    copy: {src: "{{ scratch }}/a", dest: "{{ scratch }}/link", remote_src: true, force: false}
  files: {link: "a\n", nothing: null}

- name: an output encoding that is false is the usual one
  task:
    template: {src: /etc/passwd, dest: "{{ scratch }}/a", output_encoding: false}
  verify:
    - command: grep ^root {{ scratch }}/a

- name: a tree that fails in a setgid folder is still closed to others
  given: {tree/a: "a\n", out/: null}
  setup:
    - file: {path: "{{ scratch }}/out", mode: "2775"}
  task:
    copy: {src: "{{ scratch }}/tree/", dest: "{{ scratch }}/out", remote_src: true, mode: "0700", validate: "false %s"}
  fails: failed to validate
  verify:
    - shell: test $(stat -c %a {{ scratch }}/out) = 2700
