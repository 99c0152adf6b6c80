- name: Of the second
  debug:
