- name: Send from the role
  ansible.posix.synchronize: {src: "{{ item }}", dest: "{{ playbook_dir }}/out/{{ number }}/"}
  loop: [a, b, c, d, a/., b/., ../c/]
  loop_control: {index_var: number}
