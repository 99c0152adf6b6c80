- name: Outer handler
  debug: {msg: outer}
  listen: topic
