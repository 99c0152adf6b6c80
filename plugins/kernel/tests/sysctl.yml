- name: sysctl leaves one line for a setting, and keeps the others
  given: {conf: "net.a=1\r\nnet.b = 2\r\nnet.a=3\r\n"}
  task:
    sysctl: {name: net.a, value: "no", sysctl_file: "{{ scratch }}/conf", reload: false}
  files: {conf: "net.a=0\r\nnet.b = 2\r\n"}

- name: sysctl makes no file to remove a setting from
  task:
    sysctl: {name: net.a, state: absent, sysctl_file: "{{ scratch }}/conf"}
  changed: false
  files: {conf: null}

- name: sysctl empties a setting whose value is a space
  task:
    sysctl: {name: net.a, value: " ", sysctl_file: "{{ scratch }}/conf", reload: false}
  files: {conf: "net.a=\n"}
