- name: Inner handler
  debug: {msg: inner}
  listen: topic
