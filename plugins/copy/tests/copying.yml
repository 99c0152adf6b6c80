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
