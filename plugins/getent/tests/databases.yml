- name: getent reads an account
  task:
    getent: {database: passwd, key: root}
  changed: false
  assert: ["result.ansible_facts.getent_passwd.root[1] == '0'"]

- name: getent asks the named service, and splits where it is told to
  task:
    getent: {database: passwd, key: root, service: files, split: ":0:0:"}
  changed: false
  assert: ["result.ansible_facts.getent_passwd | list == ['root:x']"]

- name: getent asks no other service
  task:
    getent: {database: passwd, key: root, service: dns}
  fails: could not be found
