- name: Deploy to {{ group_names | first }}
  debug: {msg: deployed}
  changed_when: true
  notify: web changed
