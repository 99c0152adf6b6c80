- name: group adds a group
  system: true
  task:
    group: {name: fixture, gid: 4321}
  assert: [result.gid == 4321]

- name: user adds a user
  system: true
  task:
    user: {name: fixture_user, uid: 4322, shell: /bin/sh}
  verify:
    - command: id fixture_user

- name: user pays no heed to the comment of one who is to be absent
  task:
    user: {name: no_such_fixture, state: absent, comment: "a:b"}
  changed: false

- name: user does not take true for one day
  system: true
  task:
    user: {name: nobody, password_expire_max: "{{ true }}"}
  fails: must be a number
