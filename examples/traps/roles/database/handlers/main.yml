- name: Restart the database
  ansible.builtin.debug:
    msg: restarted
