- name: ini_file sets an option in its own section
  given: {conf: "[a]\nx = 1\n[b]\nx = 1\n"}
  task:
    ini_file: {path: "{{ scratch }}/conf", section: b, option: x, value: "2"}
  files: {conf: "[a]\nx = 1\n[b]\nx = 2\n"}
