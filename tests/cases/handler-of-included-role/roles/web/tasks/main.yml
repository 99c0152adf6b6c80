- debug:
  changed_when: true
  notify: reload
