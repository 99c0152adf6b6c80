- name: assemble joins fragments by name
  given: {parts/2: "b\n", parts/1: "a\n"}
  task:
    assemble: {src: "{{ scratch }}/parts", dest: "{{ scratch }}/whole"}
  files: {whole: "a\nb\n"}
