# The parameters of archive and unarchive that the other cases leave out.
- name: Archive parameters
  hosts: all
  gather_facts: false
  tasks:
    - name: Prepare
      shell: |
        mkdir -p app/sub gone/sub out/kept out/stripped out/owned && echo old >app/sub/a && echo b >app/b && echo c >gone/sub/c
        echo one >one && echo two >two && touch -d 2020-02-02 app/sub/a app/b && tar --sort=name -cf app.tar app && tar cf files.tar app/b app/sub/a
        mkdir out/kept/app && echo newer >out/kept/app/b
    - name: Unpack
      unarchive: "{{ item | combine({'list_files': true}) }}"
      loop:
        - {src: files.tar, dest: out/kept, keep_newer: true, io_buffer_size: 512}
        - {src: app.tar, dest: out/stripped, extra_opts: [--strip-components=1]}
      register: unpacked
    - name: Show the members
      debug: {msg: "{{ unpacked.results | map(attribute='files') }}"}
    - name: Pack
      community.general.archive: "{{ item }}"
      loop:
        - {path: one, force_archive: true, dest: one.tgz}
        - {path: two, remove: true}
        - {path: gone, format: tar, dest: gone.tar, remove: true}
        - {path: one, format: xz, dest: one.xz, mode: "0600"}
    - name: Look
      shell: tar tf one.tgz; gzip -dc two.gz; tar tf gone.tar; xz -dc one.xz; find one.xz -perm 600; ls -d one two gone 2>/dev/null; true
      register: looked
    - name: Show it
      debug: {var: looked.stdout_lines}
