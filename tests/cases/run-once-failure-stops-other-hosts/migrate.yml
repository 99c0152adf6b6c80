- name: Migrate
  fail:
  run_once: true
