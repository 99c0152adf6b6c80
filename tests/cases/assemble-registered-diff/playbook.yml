# `assemble` registers one diff, where `copy` registers a list.
- hosts: all
  gather_facts: false
  tasks:
    - assemble: {src: parts, dest: ./shown.conf, remote_src: false}
      diff: true
      register: shown
    - assemble: {src: parts, dest: ./quiet.conf, remote_src: false}
      register: quiet
    - debug: {msg: "{{ [shown.diff.before, shown.diff.after, quiet.diff is defined] }}"}
