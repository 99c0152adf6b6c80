# Options and archives that only the host's tar or unzip knows.
- name: Unarchive by program
  hosts: all
  gather_facts: false
  tasks:
    - name: Prepare
      shell: |
        mkdir -p App/bin App/docs && echo run >App/bin/Run && printf 'a\r\n' >App/docs/dos.txt && echo odd >'App/docs/é\ x'
        ln -s bin/Run App/start && find App -exec touch -h -d 2020-02-02 {} + && echo App/docs >skip && truncate -s 100k holes
        tar --sort=name -czf app.tgz App && head -c 2000 /dev/urandom >noise && tar c App noise | xz --format=lzma >app.tar.lzma && tar --sparse --format=pax -cf sparse.tar holes
        (tar c App/bin; tar --sort=name -c App/docs) | gzip >joined.tgz && seq 1000 >numbers && zip -q -Z bzip2 bzip.zip numbers
        zip -q app.zip App/ App/bin/ App/bin/Run && zip -q -P word locked.zip App/bin/Run App/docs/dos.txt
        for name in top list match joined moded lzma sparse lower locked bzip wrong bad; do mkdir -p out/$name; done
    - name: Unpack twice
      unarchive: "{{ probes[item.0] | combine({'dest': playbook_dir ~ '/out/' ~ item.0, 'list_files': true}) }}"
      vars:
        probes:
          top: {src: app.tgz, extra_opts: [--one-top-level=here], include: [App/bin]}
          list: {src: app.tgz, extra_opts: ["--exclude-from={{ playbook_dir }}/skip"], exclude: [start]}
          match: {src: app.tgz, extra_opts: [--wildcards, --ignore-case, --no-anchored, run, --transform, "s,.*/,,"]}
          joined: {src: joined.tgz, extra_opts: [--ignore-zeros], exclude: ["* x"]}
          moded: {src: app.tgz, extra_opts: [--delay-directory-restore], mode: "u=rwX,go=", exclude: ["* x"]}
          lzma: {src: "{{ playbook_dir }}/app.tar.lzma", remote_src: true, include: [App/bin/Run]}
          sparse: {src: sparse.tar}
          lower: {src: app.zip, extra_opts: [-X], mode: "0700"}
          locked: {src: locked.zip, extra_opts: [-P, word], exclude: [App/docs/dos.txt]}
          bzip: {src: bzip.zip}
          wrong: {src: locked.zip, extra_opts: [-P, other]}
          bad: {src: app.tgz, extra_opts: [--unknown]}
      loop: "{{ probes | product(['apply', 'again']) }}"
      loop_control: {label: "{{ item | join(' ') }}"}
      ignore_errors: true
      register: unpacked
    - name: Show the results
      debug: {msg: "{{ [item.handler, item.files, item.state, item.extract_results.rc | default('none')] }}"}
      loop: "{{ unpacked.results | reject('failed') }}"
      loop_control: {label: "{{ item.item | join(' ') }}"}
    - name: Spoil three files
      shell: echo bad >out/top/here/App/bin/Run && rm out/list/App/bin/Run && echo bad >out/locked/App/bin/Run && rm -r out/wrong
    - name: Mend them
      unarchive: {src: "{{ item.0 }}", dest: "{{ playbook_dir }}/out/{{ item.1 }}", extra_opts: "{{ item.2 }}"}
      loop: [[app.tgz, top, [--one-top-level=here]], [app.tgz, list, [--delay-directory-restore]], [locked.zip, locked, [-P, word]]]
