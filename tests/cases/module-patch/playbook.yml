# A patch is applied once, predicted and taken back, to a tree or to one file.
- hosts: all
  gather_facts: false
  vars:
    out: "{{ playbook_dir }}/out"
  tasks:
    - file: {path: "{{ out }}/conf", state: directory, mode: "0755"}
    - copy: {dest: "{{ out }}/{{ item.key }}", content: "{{ item.value }}", mode: "0640"}
      loop_control: {label: "{{ item.key }}"}
      with_dict:
        conf/app.ini: "name = shop\ntimeout = 5\nworkers = 2\n"
        spaced.ini: "name  =  shop\ntimeout = 5\nworkers  =  2\n"
        taken-back.ini: "name = shop\ntimeout = 30\nworkers = 2\n"
        predicted.ini: "name = shop\ntimeout = 5\nworkers = 2\n"
        other.ini: "nothing alike\n"
    - ansible.posix.patch: {src: timeout.patch, basedir: "{{ out }}", strip: 1, backup: true}
      loop: [first, again]
    - patch: {src: timeout.patch, dest: "{{ out }}/spaced.ini", ignore_whitespace: true}
      loop: [first, again]
    - patch:
        src: "{{ playbook_dir }}/files/timeout.patch"
        remote_src: true
        originalfile: "{{ out }}/taken-back.ini"
        state: absent
      loop: [first, again]
    - patch: {src: timeout.patch, dest: "{{ out }}/{{ item }}"}
      check_mode: true
      loop: [predicted.ini, other.ini]
      ignore_errors: true
    - patch: {src: timeout.patch, dest: "{{ out }}/{{ item }}"}
      loop: [other.ini, missing.ini]
      ignore_errors: true
    - patch: {src: timeout.patch, basedir: "{{ out }}"}
      ignore_errors: true
