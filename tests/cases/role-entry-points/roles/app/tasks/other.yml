- debug: {msg: "{{ [v, d] }}"}
  changed_when: true
  notify: other handler
