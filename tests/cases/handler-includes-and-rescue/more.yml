- name: Included by a handler
  debug:
