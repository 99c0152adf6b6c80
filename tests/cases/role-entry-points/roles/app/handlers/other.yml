- name: other handler
  debug: {msg: handled}
