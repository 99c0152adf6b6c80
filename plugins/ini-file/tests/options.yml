- name: ini_file sets an option in its own section
  given: {conf: "[a]\nx = 1\n[b]\nx = 1\n"}
  task:
    ini_file: {path: "{{ scratch }}/conf", section: b, option: x, value: "2"}
  files: {conf: "[a]\nx = 1\n[b]\nx = 2\n"}

- name: ini_file with ignore_spaces writes a value of two lines once
  given: {conf: "[main]\n"}
  task:
    ini_file: {path: "{{ scratch }}/conf", section: main, option: key, value: "a\nb", ignore_spaces: true}
  files: {conf: "[main]\nkey = a\nb\n"}
