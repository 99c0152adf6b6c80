# Every state of the file module, with symbolic modes, links in the way and given times.
- name: Module file
  hosts: all
  gather_facts: false
  tasks:
    - name: Prepare
      shell: |
        mkdir -p out/tree/sub out/empty out/full/x out/doomed/x && cd out
        for name in plain other forced target tree/a tree/sub/b; do echo $name >$name; done
        chmod 700 tree/a && ln -s a tree/link && ln -s target pointer && ln -s tree/sub folder-link && ln -s tree doomed/link
    - name: Check, apply and apply again with file
      file: "{{ probes[item.0] }}"
      vars:
        probes:
          parents: {path: out/a/b/, state: directory, mode: "u=rwx,g+w,o="}
          symbolic: {path: out/plain, mode: "u+x,go-r"}
          through-link: {path: out/pointer, state: file, mode: "0600"}
          link-is-no-file: {path: out/pointer, state: file, follow: false}
          folder-link: {path: out/folder-link, state: directory, mode: "0711"}
          recurse: {path: out/tree, recurse: true, mode: "u=rwX,g=rX,o="}
          touch-once: {path: out/touched, state: touch, mode: "g+w", modification_time: preserve, access_time: preserve}
          dated: {path: out/other, modification_time: "202402291230.05", access_time: "01 Mar 21", access_time_format: "%d %b %y"}
          bad-time: {path: out/other, modification_time: "202402301230.05"}
          link: {src: ../other, dest: out/a/link, state: link, mode: "0640"}
          relink: {src: plain, dest: out/pointer, state: link}
          link-over-file: {src: plain, dest: out/forced, state: link}
          link-by-force: {src: plain, dest: out/forced, state: link, force: true}
          link-over-empty: {src: tree, dest: out/empty, state: link, force: true}
          link-over-full: {src: tree, dest: out/full, state: link, force: true}
          hard: {src: out/target, dest: out/hard, state: hard}
          hard-over-file: {src: out/target, dest: out/plain, state: hard}
          remove-tree: {path: out/doomed, state: absent}
          bad-mode: {path: out/plain, mode: "u+q"}
      loop: "{{ probes | product(['check', 'apply', 'again']) }}"
      loop_control: {label: "{{ item | join(' ') }}"}
      check_mode: "{{ item.1 == 'check' }}"
      ignore_errors: true
      register: probed
    - name: Results of file
      debug:
        msg: "{{ item | dict2items | selectattr('key', 'in', ['path', 'dest', 'src', 'state', 'mode']) | items2dict }}"
      loop: "{{ probed.results | reject('failed') | rejectattr('item.1', 'eq', 'check') }}"
      loop_control: {label: "{{ item.item | join(' ') }}"}
    - name: Look
      shell: |
        date -r out/other +%F.%T; find out/hard -printf "%n\n"
      register: looked
    - name: Show it
      debug: {var: looked.stdout_lines}
