- name: alternatives has nothing to remove from a group that does not exist
  system: true
  task:
    alternatives: {name: no-such-group, path: /bin/true, state: absent}
  changed: false
