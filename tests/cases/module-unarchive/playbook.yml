# Tar and zip archives, with renaming, choosing and attributes, and packing them again.
- name: Module unarchive
  hosts: all
  gather_facts: false
  tasks:
    - name: Prepare
      shell: |
        mkdir -p app/bin app/docs/empty out && echo run >app/bin/run && echo read >app/docs/readme && echo log >app/docs/x.log
        chmod 750 app/bin/run app/docs && ln -s bin/run app/start && touch -d 2020-02-02 app/bin/run app/docs/*
        zip -qry app.zip app && ln app/bin/run app/bin/same && tar czf app.tgz app && tar cJf app.txz app && tar cjf app.tbz app && tar cf app.tar app/bin/run
        echo plain | gzip >plain.gz && cd out && mkdir tar xz bz strip renamed exclude include mode zip zip-exclude zip-flat
    - name: Unpack twice
      unarchive: "{{ item.0 }}"
      vars:
        probes:
          - {src: app.tar, dest: out/tar, list_files: true}
          - {src: app.txz, dest: out/xz, remote_src: true}
          - {src: app.tbz, dest: out/bz, copy: false}
          - {src: app.tgz, dest: out/strip, extra_opts: [--strip-components, 1]}
          - {src: app.tgz, dest: out/renamed, extra_opts: ['--transform=s/^a\(p*\)/\1-1/']}
          - {src: app.tgz, dest: out/exclude, exclude: ["*.log", bin]}
          - {src: app.tgz, dest: out/include, include: [app/docs]}
          - {src: app.tar, dest: out/mode, mode: "u=rwX,go="}
          - {src: app.zip, dest: out/zip}
          - {src: app.zip, dest: out/zip-exclude, exclude: ["app/docs/*"]}
          - {src: app.tgz, dest: out/tar, creates: out/tar/app}
          - {src: app.tgz, dest: out/missing}
          - {src: plain.gz, dest: out/tar}
      loop: "{{ probes | product(['apply', 'again']) }}"
      loop_control: {label: "{{ item.0.dest }} {{ item.1 }}"}
      ignore_errors: true
      register: unpacked
    - name: Show the members
      debug: {msg: "{{ unpacked.results[0].files }}"}
    - name: Spoil two files
      shell: echo bad >out/xz/app/bin/run && chmod 600 out/zip/app/docs/readme
    - name: Mend them
      unarchive: {src: "app.{{ item.0 }}", dest: "out/{{ item.1 }}"}
      loop: [[txz, xz], [zip, zip]]
    - name: Check, apply and apply again with archive
      community.general.archive: "{{ probes[item.0] }}"
      vars:
        probes:
          tree: {path: app, dest: tree.tgz, mode: "0600"}
          inside: {path: app/docs/, dest: inside.zip, format: zip, exclusion_patterns: ["*.log"]}
          several: {path: ["app/docs/*", app/none], exclude_path: app/docs/empty, dest: several.txz, format: xz}
          single: {path: app/docs/readme, format: bz2}
          no-dest: {path: app}
      loop: "{{ probes | product(['check', 'apply', 'again']) }}"
      loop_control: {label: "{{ item | join(' ') }}"}
      check_mode: "{{ item.1 == 'check' }}"
      ignore_errors: true
      register: probed
    - name: Results of archive
      debug:
        msg: "{{ item | dict2items | selectattr('key', 'in', ['dest', 'dest_state', 'arcroot', 'missing', 'mode']) | items2dict }}"
      loop: "{{ probed.results | reject('failed') | rejectattr('item.1', 'eq', 'check') }}"
      loop_control: {label: "{{ item.item | join(' ') }}"}
    - name: Look
      shell: |
        export LC_ALL=C; tar tf tree.tgz | sort; unzip -Z1 inside.zip | sort; tar tf several.txz | sort; bzip2 -dc app/docs/readme.bz2
        find out/xz/app/bin/run -printf '%n %TF\n'
      register: looked
    - name: Show it
      debug: {var: looked.stdout_lines}
