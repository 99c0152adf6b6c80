- name: deploy_helper lays out a project
  task:
    deploy_helper: {path: "{{ scratch }}/app"}
  verify:
    - command: test -d {{ scratch }}/app/releases -a -d {{ scratch }}/app/shared
