- name: Write each variable whose name begins with `seen_` to the file `out`
  copy:
    content: "{{ dict(names | zip(query('vars', *names))) | to_nice_json }}\n"
    dest: "{{ out }}"
    mode: "0644"
  delegate_to: localhost
  vars:
    names: "{{ query('varnames', '^seen_') }}"
