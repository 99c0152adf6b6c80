- {banner: {src: banner.j2, dest: /tmp/banner}, check_mode: true, register: seen_banner_predicted}
- {banner: {src: banner.j2, dest: /tmp/banner}, register: seen_banner}
- {banner: {src: banner.j2, dest: /tmp/banner}, register: seen_banner_again}
- {banner: {dest: /tmp/banner}, ignore_errors: true, register: incomplete}
- {whoami: {}, become: true, become_user: deploy, register: seen_users}
- {placed: {words: "quiet\n", dest: /tmp/placed}, loop: [1, 2], register: placed}

- copy: {content: "old\n", dest: /tmp/patched, mode: "0644"}
- {ansible.posix.patch: {src: change.patch, dest: /tmp/patched}, loop: [1, 2], register: patched}

- ansible.utils.update_fact: {updates: [{path: "tower.floors[1]", value: 5}]}
  register: seen_updated
  vars: {tower: {name: "{{ salute }}", floors: [1, 2]}}

- set_fact:
    seen_incomplete: "{{ incomplete.msg }}"
    seen_changes: "{{ (placed.results + patched.results) | map(attribute='changed') }}"
    seen_census: "{{ [census_host, census_all] }}"
    seen_options: "{{ [lookup('optioned', 'colour', colour='red'), lookup('optioned', 'colour')] }}"
    seen_plugins:
      - "{{ [1, 1, 2] | community.general.counter }}"
      - "{{ {'a': {'b': [1, 2]}} | ansible.utils.get_path('a.b[1]') }}"
      - "{{ [1, 2, 3] | ansible.utils.index_of('eq', 2) }}"
      - "{{ 'a.example' is community.general.ansible_type('str') }}"
      - "{{ query('community.general.dependent', {'a': [1, 2]}, {'b': '[item.a]'}) }}"
      - "{{ lookup('community.general.binary_file', 'tree/leaf') }}"
  vars: {optioned_colour: "{{ 'blue' }}"}
