- name: Restart
  debug: {msg: restarted}
  changed_when: true
  listen: web changed
  notify: Announce
