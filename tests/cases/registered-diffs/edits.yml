- diff: "{{ item }}"
  vars: {path: "{{ playbook_dir }}/out/{{ item }}"}
  block:
    - {copy: {dest: "{{ path }}", content: "one\n"}, register: created}
    - {copy: {dest: "{{ path }}", content: "one\n", mode: "0600"}, register: restricted}
    - {lineinfile: {path: "{{ path }}", line: two, mode: "0640"}, register: line}
    - {blockinfile: {path: "{{ path }}", block: ""}, register: no_block}
    - {replace: {path: "{{ path }}", regexp: two, replace: three}, register: replaced}
    - {replace: {path: "{{ path }}", regexp: two}, register: not_replaced}
    - {community.general.ini_file: {path: "{{ path }}", option: a, value: b}, register: option}
    - {known_hosts: {path: "{{ path }}", name: host, state: absent}, register: known}
    - {file: {path: "{{ path }}"}, register: same}
    - {file: {path: "{{ path }}", state: absent}, register: removed}
    - {file: {path: "{{ path }}", state: absent}, register: gone}
- debug:
    msg: "{{ results | map(attribute='diff', default='none') | to_json(sort_keys=true) | replace(playbook_dir, '') }}"
  vars: {results: "{{ [created, restricted, line, no_block, replaced, not_replaced, option, known, same, removed, gone] }}"}
