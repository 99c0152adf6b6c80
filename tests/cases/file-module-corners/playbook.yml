# Odd paths and rare options, which must neither do more than Ansible does nor be passed over.
- hosts: all
  gather_facts: false
  ignore_errors: true
  tasks:
    - shell: mkdir -p out/kept/tree out/filled tree && echo mine > out/precious && echo a > tree/a && echo b > one && ln one two
    - name: A last slash does not let a link replace a file
      file: {path: out/precious/, src: kept, state: link}
    - file: {path: out/precious/, src: one, state: hard}
    - name: Nor does it remove one
      file: {path: out/precious/, state: absent}
    - name: A clash of options is refused even where they go unused
      cron: {name: job, state: absent, cron_file: "{{ playbook_dir }}/jobs", special_time: daily, hour: "1"}
    - get_url: {url: "file://{{ playbook_dir }}/one", dest: "{{ playbook_dir }}/fetched"}
      register: local
    - name: A tree is held to its checksum
      copy: {src: tree, dest: checked, checksum: "0000000000000000000000000000000000000000"}
    - name: A file that is in place is not
      copy: {content: "mine\n", dest: out/precious, checksum: "0000000000000000000000000000000000000000"}
    - name: Check mode sees that a file is no folder
      copy: {content: a, dest: out/precious/below}
      check_mode: true
    - copy: {src: tree, dest: out/precious}
      check_mode: true
    - name: Without force, what exists is left whole
      copy: {src: "{{ item.0 }}", dest: "{{ item.1 }}", remote_src: true, force: false}
      loop: [[tree, out/kept], [tree/, out/filled], [one, out/precious]]
      register: kept
    - copy: {src: tree/, dest: copied}
      register: copied
    - file: {path: two}
      register: hard
    - assemble: {src: tree, dest: tree/a}
      register: assembled
    - replace: {path: one, regexp: a, after: x, before: z}
      register: replaced
    - community.general.ini_file: {path: ./new.ini, option: a, value: b, backup: true}
      register: ini
    - lineinfile: {path: ./lines, line: a, create: true, mode: "0644"}
      register: line
    - shell: touch -d 2020-01-01 dated && zip -qX dated.zip dated && mkdir unpacked
    - unarchive: {src: "{{ playbook_dir }}/dated.zip", dest: "{{ playbook_dir }}/unpacked", remote_src: true}
    - command: find unpacked -type f -printf %AY
      register: read
    - debug:
        msg:
          - "{{ kept.results | map(attribute='msg', default='') }}"
          - "{{ kept.results | map(attribute='state', default='') }}"
          - "{{ [copied.src[-5:], hard.src, assembled.md5sum, replaced.msg, ini.backup_file] }}"
          - "{{ [line.msg, read.stdout, local.status_code, kept.results[1].dest] }}"
