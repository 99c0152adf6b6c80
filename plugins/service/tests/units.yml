- name: systemd_service starts and enables a unit
  system: true
  setup:
    - copy:
        dest: /etc/systemd/system/fixture.service
        content: "[Unit]\nDefaultDependencies=no\n[Service]\nExecStart=/bin/sleep 600\n[Install]\nWantedBy=basic.target\n"
    - command: systemctl daemon-reload
  task:
    systemd_service: {name: fixture, state: started, enabled: true}
  verify:
    - command: systemctl is-active fixture

- name: service_facts lists that unit
  system: true
  task:
    service_facts: {}
  changed: false
  assert: ["result.ansible_facts.services['fixture.service'].state == 'running'"]

- name: service stops it
  system: true
  task:
    service: {name: fixture, state: stopped}
