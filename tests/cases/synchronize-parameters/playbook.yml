# Each parameter reaches rsync, and the result is made of what rsync prints.
- name: Synchronize parameters
  hosts: all
  gather_facts: false
  tasks:
    - name: Prepare
      shell: |
        mkdir -p files/site/sub out/same out/live && cd files/site && echo one >one && echo two >sub/two && echo x >'a b'
        ln -s one link && chmod 600 one && echo '- /a b' >.rsync-filter && find . -exec touch -h -d 2020-02-02 {} +
        cd ../.. && cp -a files/site/. out/same && echo eno >out/same/one && touch -d 2020-02-02 out/same/one out/same
        cp -a files/site base && echo old >out/live/one && echo old >out/live/stale
    - name: Send
      ansible.posix.synchronize: "{{ {'src': 'site/', 'dest': 'out/' ~ item} | combine(probes[item]) }}"
      vars:
        probes:
          plain: {}
          tidied: {src: site/.}
          bare: {archive: false}
          folders: {archive: false, dirs: true}
          chosen: {archive: false, recursive: true, links: true, perms: true, times: true, owner: true, group: true}
          without: {links: false, perms: false, times: false, owner: false, group: false}
          shallow: {recursive: false}
          followed: {copy_links: true}
          by-size: {dest: out/same}
          by-content: {dest: out/same, checksum: true}
          existing: {dest: out/live, existing_only: true}
          backed-up: {dest: out/live, delete: true, rsync_opts: [--backup, --suffix=.old]}
          at-once: {delay_updates: false}
          words: {rsync_opts: ["--exclude sub", "--exclude='o n e'", --exclude=link]}
          relative: {src: "{{ playbook_dir }}/files/./site/sub", rsync_opts: [-R]}
          tuned: {compress: false, partial: true, rsync_timeout: 300, rsync_path: unused}
          pulled: {mode: pull}
          missing: {src: none/}
          no/parent: {}
          unknown: {rsync_opts: [--unknown]}
      loop: "{{ probes | list }}"
      ignore_errors: true
      register: sent
    - name: Show the results
      debug:
        msg:
          - "{{ item.rc }} {{ item.stdout_lines | default([]) | select('search', '^.[fL]|^[*]|^skip') | list }}"
          - "{{ item.cmd.split()[1:] | select('match', '-[-A-Za-z=0-9]*$') | join(' ') }}"
      loop: "{{ sent.results }}"
      loop_control: {label: "{{ item.item }}"}
    - name: Link to another tree, twice
      ansible.posix.synchronize: {src: site/, dest: out/linked, link_dest: ["{{ playbook_dir }}/base"]}
      loop: [1, 2]
    - name: Link to the folder above
      ansible.posix.synchronize: {src: site/, dest: out/looped, link_dest: ["{{ playbook_dir }}/out"]}
      ignore_errors: true
    - name: Predict
      ansible.posix.synchronize: {src: site/one, dest: out/predicted}
      check_mode: true
      diff: true
      register: predicted
    - name: Count the links
      command: find out/linked/one -links 2
      register: counted
    - name: Show both
      debug: {msg: "{{ [predicted.msg, predicted.diff.prepared, counted.stdout] }}"}
