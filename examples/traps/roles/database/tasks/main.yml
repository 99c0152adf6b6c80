- name: Configure the database
  ansible.builtin.debug:
    msg: configured
  changed_when: true
  notify: Restart the database
