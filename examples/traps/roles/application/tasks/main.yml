- name: Start the application
  ansible.builtin.debug:
    msg: started
