- name: Render
  template:
    src: conf/main.j2
    dest: "{{ playbook_dir }}/out/main.txt"
