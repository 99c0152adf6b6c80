# Parameters that few playbooks give still take effect.
- hosts: all
  gather_facts: false
  vars: {key: ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIOMqqnkVzrm0SdG6UOoqKLsabgH5C9okWi0dh2l9GKJl}
  tasks:
    - shell: mkdir -p out app/r/1 app/r/2 aged && touch out/options out/keys app/r/2/WIP aged/read && ln -s options out/ini && ln -s keys out/authorized
    - command: {cmd: wc -c, stdin: abc, stdin_add_newline: false}
      register: counted
    - raw: echo ${BASH_VERSION:+bash}
      args: {executable: /bin/bash}
      register: shell
    - copy: {src: sealed, dest: out/sealed, decrypt: false}
    - template:
        src: odd.j2
        dest: out/odd
        block_start_string: "<%"
        block_end_string: "%>"
        variable_start_string: "[["
        variable_end_string: "]]"
        comment_start_string: "<#"
        comment_end_string: "#>"
    - cron: {name: job, job: "true", user: root, day: "2", month: "3", weekday: "4", cron_file: "{{ playbook_dir }}/out/cron"}
    - file: {path: aged/read, access_time: "2001", access_time_format: "%Y", modification_time: "2090", modification_time_format: "%Y"}
    - find: {paths: aged, age: 1w, age_stamp: "{{ item }}"}
      loop: [atime, mtime]
      register: found
    - stat: {path: aged/read, get_checksum: false, get_mime: false, get_attributes: false}
      register: brief
    - community.general.ini_file: {path: out/ini, section: a, option: b, value: c, follow: true}
    - community.general.ini_file: {path: aged/read, section: a, option: b, value: c, backup: true}
      register: kept
    - ansible.posix.authorized_key:
        {user: "{{ lookup('pipe', 'id -un') }}", key: "{{ key }}", path: out/authorized, manage_dir: false, follow: true}
    - community.crypto.openssh_keypair: {path: ./pair, type: ed25519, force: "{{ item }}"}
      loop: [false, false, true]
    - community.general.deploy_helper:
        path: "{{ playbook_dir }}/app"
        state: finalize
        release: "1"
        releases_path: r
        current_path: live
        unfinished_filename: WIP
        clean: "{{ item }}"
      loop: [false, true]
    - shell: cd app && ls -d live/ r/*
      register: releases
    - wait_for: {path: out, delay: 1}
      register: waited
    - debug:
        msg:
          - "{{ [counted.stdout | trim, shell.stdout | trim, releases.stdout_lines] }}"
          - "{{ found.results | map(attribute='matched') }}"
          - "{{ ['checksum', 'mimetype', 'attributes'] | select('in', brief.stat) }}"
          - "{{ [kept.backup_file is file, waited.elapsed > 0] }}"
