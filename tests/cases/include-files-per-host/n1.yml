- name: Of the first
  debug:
