# Where lineinfile, blockinfile and replace put things, and what they say.
- name: Module edit
  hosts: all
  gather_facts: false
  tasks:
    - name: Prepare
      shell: |
        mkdir out && cd out
        for name in lines blocks replaced; do printf '[a]\nx=1\ny=1\n[b]\nx=2\ny=2\n[c]\nx=3\n' >$name; done
        ln -s lines link && printf 'caf\351\n' >latin
    - name: Check, apply and apply again with lineinfile
      lineinfile: "{{ probes[item.0] }}"
      vars:
        probes:
          first: {path: out/lines, regexp: ^x=, line: x=0, firstmatch: true}
          literal: {path: out/link, search_string: "[c]", line: "[c] ; last"}
          after: {path: out/lines, insertafter: ^y=, line: z=1}
          after-first: {path: out/lines, insertafter: ^y=, line: w=1, firstmatch: true}
          top: {path: out/lines, insertbefore: BOF, line: "# top"}
          named: {path: out/lines, regexp: '^(?P<key>z)=\d$', line: '\g<key>=nine', backrefs: true}
          remove-line: {path: out/lines, line: y=2, state: absent}
          remove-missing: {path: out/none, line: y=2, state: absent}
          missing: {path: out/none, line: y=2}
          create: {path: out/new/file, line: hello, create: true, mode: "0640"}
          invalid: {path: out/lines, line: bad, validate: "false %s"}
          latin: {path: out/latin, regexp: é$, line: thé, encoding: latin-1}
      loop: "{{ probes | product(['check', 'apply', 'again']) }}"
      loop_control: {label: "{{ item | join(' ') }}"}
      check_mode: "{{ item.1 == 'check' }}"
      ignore_errors: true
      register: probed
    - name: Results of lineinfile
      debug:
        msg: "{{ item | dict2items | selectattr('key', 'in', ['msg', 'found', 'backup']) | items2dict }}"
      loop: "{{ probed.results | reject('failed') | rejectattr('item.1', 'eq', 'check') }}"
      loop_control: {label: "{{ item.item | join(' ') }}"}
    - name: Check, apply and apply again with blockinfile
      blockinfile: "{{ probes[item.0] }}"
      vars:
        probes:
          spaced: {path: out/blocks, block: "p\nq\n", insertafter: '^\[b', prepend_newline: true, append_newline: true}
          multiline: {path: out/blocks, block: r, insertbefore: '(?m)^\[c\]\nx', marker: "<{mark}>", marker_begin: in, marker_end: out}
          remove: {path: out/blocks, state: absent}
          create: {path: out/new/block, block: s, create: true}
      loop: "{{ probes | product(['check', 'apply', 'again']) }}"
      loop_control: {label: "{{ item | join(' ') }}"}
      check_mode: "{{ item.1 == 'check' }}"
      ignore_errors: true
      register: probed
    - name: Results of blockinfile
      debug:
        msg: "{{ item | dict2items | selectattr('key', 'in', ['msg']) | items2dict }}"
      loop: "{{ probed.results | reject('failed') | rejectattr('item.1', 'eq', 'check') }}"
      loop_control: {label: "{{ item.item | join(' ') }}"}
    - name: Check, apply and apply again with replace
      replace: "{{ probes[item.0] }}"
      vars:
        probes:
          between: {path: out/replaced, regexp: '^(\w)=(\d)$', replace: '\2=\1', after: '\[(b)\]', before: '\[c\]'}
          before: {path: out/replaced, regexp: '=1', replace: '=one', before: '\[b\]'}
          after: {path: out/replaced, regexp: '^x.*\n', after: '\[c\]'}
          bad: {path: out/replaced, regexp: '('}
      loop: "{{ probes | product(['check', 'apply', 'again']) }}"
      loop_control: {label: "{{ item | join(' ') }}"}
      check_mode: "{{ item.1 == 'check' }}"
      ignore_errors: true
      register: probed
    - name: Results of replace
      debug:
        msg: "{{ item | dict2items | selectattr('key', 'in', ['msg', 'rc']) | items2dict }}"
      loop: "{{ probed.results | reject('failed') | rejectattr('item.1', 'eq', 'check') }}"
      loop_control: {label: "{{ item.item | join(' ') }}"}
