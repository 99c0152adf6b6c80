# Trees are merged by path, with links not followed. In a product, a string is one item.
- hosts: all
  gather_facts: false
  ignore_errors: true
  vars:
    fields: "{{ ['path', 'state', 'mode'] }}"
  tasks:
    - name: A string term loses the spaces around it
      debug:
        msg:
          - "{{ query('community.general.flattened', [' a ', (1, 2)], ' b ') }}"
          - "{{ query('community.general.cartesian', [' a '], ' b ') }}"
    - {shell: "mkdir -p files/one/d/e files/two && touch files/one/.h files/one/a files/one/d/b files/two/a files/two/c && ln -s d files/one/l"}
    - debug: {msg: "{% for e in query('filetree', 'one/', 'two') | sort(attribute='path') %}{{ fields | map('extract', e) | join(' ') }} {{ e.root | replace(playbook_dir, '') }} {{ e.src | default('-') | replace(playbook_dir, '') }};{% endfor %}"}
    - debug: {msg: "{{ query('community.general.filetree', 'one', exclude='^d$|h') | map(attribute='path') | sort }}"}
    - debug: {msg: "{{ query('filetree', 'one/d/') | first | list | reject('match', 'se') | sort }}"}
    - debug: {msg: "{{ [query('filetree', 'missing/x'), query('filetree', 'one/a')] }}"}
    - debug: {msg: "{{ [query('cartesian', [1, 2], [[3, 4], 5]), query('cartesian', [1, 2], 'ab', 3), query('cartesian', [], [1])] }}"}
    - {debug: {msg: "{{ item }}"}, with_cartesian: [[1, 2], [a]]}
