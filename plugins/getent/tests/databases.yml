- name: getent reads an account
  task:
    getent: {database: passwd, key: root}
  changed: false
  assert: ["result.ansible_facts.getent_passwd.root[1] == '0'"]
