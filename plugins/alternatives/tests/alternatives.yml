- name: alternatives has nothing to remove from a group that does not exist
  system: true
  task:
    alternatives: {name: no-such-group, path: /bin/true, state: absent}
  changed: false

- name: alternatives stays automatic when a lower priority keeps the choice
  system: true
  setup:
    - command: update-alternatives --install {{ scratch }}/link fixture /bin/false 10
    - command: update-alternatives --install {{ scratch }}/link fixture /bin/true 20
  task:
    alternatives: {name: fixture, path: /bin/true, priority: 10}
  verify:
    - shell: update-alternatives --display fixture | grep 'auto mode'
