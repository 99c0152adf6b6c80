# Each condition of find, and the modules that fetch, assemble and make temporary files.
- name: Module find
  hosts: all
  gather_facts: false
  tasks:
    - name: Prepare
      shell: |
        mkdir -p out/logs/old/older out/logs/.cache out/elsewhere out/parts out/temporary && cd out/logs
        printf 'start\nERROR disk\n' >a.log && printf 'an ERROR\n' >old/b.log && head -c 2048 /dev/zero | tr '\0' x >old/older/c.txt
        touch .hidden.log .cache/d.log ../elsewhere/e.log && touch -d '10 days ago' old/b.log && chmod 750 a.log
        ln -s ../elsewhere linked && ln -s a.log link.log
        cd ../parts && printf one >1.part && echo two >2.part && echo skip >3.off && echo hidden >.0.part && mkdir 4.part
    - name: Find
      find: "{{ {'paths': 'out/logs'} | combine(item) }}"
      loop:
        - {}
        - {recurse: true, patterns: "*.log,*.txt", excludes: b*}
        - {recurse: true, depth: 2, hidden: true}
        - {recurse: true, follow: true, patterns: e.log}
        - {recurse: true, use_regex: true, patterns: ['(?i)[A-B]\.']}
        - {recurse: true, file_type: directory}
        - {file_type: link}
        - {file_type: any}
        - {recurse: true, age: 1w}
        - {recurse: true, size: 2k}
        - {recurse: true, size: "-10", age: -1d}
        - {recurse: true, contains: ERROR}
        - {recurse: true, contains: ERROR, read_whole_file: true}
        - {recurse: true, mode: "u=rwx,g=rx"}
        - {recurse: true, mode: "0011", exact_mode: false}
        - {recurse: true, limit: 1}
        - {paths: [out/missing, out/elsewhere/], get_checksum: true}
        - {age: soon}
      ignore_errors: true
      register: found
    - name: Show what was found
      debug:
        msg: "{{ [item.files | map(attribute='path') | sort, item.matched, item.skipped_paths | list, item.msg] }}"
      loop: "{{ found.results | reject('failed') }}"
      loop_control: {label: "{{ item.item }}"}
    - name: Show every key
      debug: {msg: "{{ found.results[-2].files[0] | sort }}"}
    - name: Make temporary things
      tempfile: {path: "{{ playbook_dir }}/out/temporary", state: "{{ item }}", prefix: my., suffix: .x}
      loop: [file, directory]
      register: made
    - name: Show them
      debug: {msg: "{{ [item.mode, item.state, item.path is match(playbook_dir ~ '/out/temporary/my[.].+[.]x$')] }}"}
      loop: "{{ made.results }}"
      loop_control: {label: "{{ item.item }}"}
    - name: Remove them
      file: {path: out/temporary, state: absent}
    - name: Check, apply and apply again with assemble
      assemble: "{{ probes[item.0] }}"
      vars:
        probes:
          all: {src: out/parts, dest: out/all}
          chosen: {src: out/parts, dest: out/chosen, regexp: part$, ignore_hidden: true, delimiter: '#\t-', mode: "0600"}
          local: {src: parts, dest: out/local, remote_src: false}
      loop: "{{ probes | product(['check', 'apply', 'again']) }}"
      loop_control: {label: "{{ item | join(' ') }}"}
      check_mode: "{{ item.1 == 'check' }}"
      ignore_errors: true
      register: probed
    - name: Results of assemble
      debug:
        msg: "{{ item | dict2items | selectattr('key', 'in', ['dest', 'checksum', 'mode']) | items2dict }}"
      loop: "{{ probed.results | reject('failed') | rejectattr('item.1', 'eq', 'check') }}"
      loop_control: {label: "{{ item.item | join(' ') }}"}
    - name: Check, apply and apply again with fetch
      fetch: "{{ probes[item.0] }}"
      vars:
        probes:
          nested: {src: out/logs/a.log, dest: out/fetched}
          flat: {src: out/logs/link.log, dest: out/flat/, flat: true}
          named: {src: out/logs/a.log, dest: out/flat/named, flat: true}
          onto-folder: {src: out/logs/a.log, dest: out/flat, flat: true}
          missing: {src: out/none, dest: out/fetched}
          optional: {src: out/none, dest: out/fetched, fail_on_missing: false}
      loop: "{{ probes | product(['check', 'apply', 'again']) }}"
      loop_control: {label: "{{ item | join(' ') }}"}
      check_mode: "{{ item.1 == 'check' }}"
      ignore_errors: true
      register: probed
    - name: Results of fetch
      debug:
        msg: "{{ item | dict2items | selectattr('key', 'in', ['dest', 'checksum', 'md5sum', 'remote_checksum']) | items2dict }}"
      loop: "{{ probed.results | reject('failed') | rejectattr('item.1', 'eq', 'check') }}"
      loop_control: {label: "{{ item.item | join(' ') }}"}
