- name: reload
  debug:
    msg: "{{ role_name }}"
