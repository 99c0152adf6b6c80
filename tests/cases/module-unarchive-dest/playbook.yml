# A stripped folder gives `dest` the task's attributes. Folders that are kept get none of the archive's.
- hosts: all
  gather_facts: false
  tasks:
    - name: Make the archives
      shell: |
        mkdir -p app/bin && echo run >app/bin/run && chmod 755 app && tar czf app.tgz app && tar czf dot.tgz -C app .
        mkdir out && mkdir -m 711 out/mode out/plain out/kept
    - name: Unpack twice
      unarchive: "{{ item }}"
      vars:
        probes:
          - {src: app.tgz, dest: out/mode, mode: "0750", extra_opts: [--strip-components=1], list_files: true}
          - {src: app.tgz, dest: out/plain, extra_opts: [--strip-components=1]}
      loop: "{{ probes * 2 }}"
      loop_control: {label: "{{ item.dest }}"}
      register: unpacked
    - debug: {var: "unpacked.results[0].files"}
    - unarchive: {src: dot.tgz, dest: out/kept, keep_newer: true}
    - name: An empty owner is a mistake
      file: {path: out/plain, owner: ""}
      ignore_errors: true
