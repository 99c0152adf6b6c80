# Trees, single files, rules and deletion, as rsync does them.
- name: Module synchronize
  hosts: all
  gather_facts: false
  tasks:
    - name: Prepare
      shell: |
        mkdir -p site/css site/.git site/empty out/old/gone out/old/cache out/old/css out/existing && cd site
        echo index >index.html && echo css >css/a.css && echo git >.git/HEAD && echo log >css/x.log && ln -s index.html home
        chmod 750 css && chmod 600 index.html && find . -exec touch -h -d 2020-02-02 {} + && cd ../out
        echo stale >old/gone/file && echo kept >old/cache/file && echo kept >old/css/y.log && echo old >old/index.html && echo old >existing/index.html
    - name: Check, apply and apply again with synchronize
      ansible.posix.synchronize: "{{ probes[item.0] }}"
      vars:
        probes:
          folder: {src: "{{ playbook_dir }}/site", dest: out/folder}
          contents: {src: "{{ playbook_dir }}/site/", dest: out/contents, rsync_opts: [--exclude=.git, "--exclude=*.log"]}
          delete: {src: "{{ playbook_dir }}/site/", dest: out/old, delete: true, rsync_opts: [--exclude=/cache/, "--exclude=*.log"]}
          only-css: {src: "{{ playbook_dir }}/site/", dest: out/only, rsync_opts: ["--include=*/", "--include=*.css", "--exclude=*"]}
          one-file: {src: "{{ playbook_dir }}/site/index.html", dest: out/renamed.html}
          into-folder: {src: "{{ playbook_dir }}/site/index.html", dest: out/new/}
          plain: {src: "{{ playbook_dir }}/site/", dest: out/plain, archive: false, recursive: true, checksum: true, copy_links: true}
          existing: {src: "{{ playbook_dir }}/site/", dest: out/existing, existing_only: true}
          modes: {src: "{{ playbook_dir }}/site/css", dest: out/modes, rsync_opts: ["--chmod=D700,Fgo="]}
          pull: {src: "{{ playbook_dir }}/site/css/", dest: out/pulled, mode: pull}
      loop: "{{ probes | product(['check', 'apply', 'again']) }}"
      loop_control: {label: "{{ item | join(' ') }}"}
      check_mode: "{{ item.1 == 'check' }}"
      ignore_errors: true
      register: probed
    - name: Results of synchronize
      debug:
        msg: "{{ item | dict2items | selectattr('key', 'in', ['rc']) | items2dict }}"
      loop: "{{ probed.results | reject('failed') | rejectattr('item.1', 'eq', 'check') }}"
      loop_control: {label: "{{ item.item | join(' ') }}"}
    - name: Look
      shell: |
        export LC_ALL=C; find out/folder/site out/old ! -type l ! -path '*cache*' ! -name y.log -printf '%p %TF\n' | sort
      register: looked
    - name: Show it
      debug: {var: looked.stdout_lines}
