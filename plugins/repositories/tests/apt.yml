- name: apt_repository names a file after the address
  system: true
  task:
    apt_repository: {repo: "deb https://example.org/apt stable main", update_cache: false}
  assert: ["result.sources_added == ['/etc/apt/sources.list.d/example_org_apt.list']"]
  verify:
    - file: {path: "{{ result.sources_added[0] }}", state: absent}

- name: deb822_repository writes a source
  system: true
  task:
    deb822_repository: {name: example, uris: "https://example.org/apt", suites: stable, components: main, enabled: false}
  assert: ["'Enabled: no' in result.repo"]
  verify:
    - file: {path: "{{ result.dest }}", state: absent}

- name: deb822_repository writes every field
  system: true
  task:
    deb822_repository:
      {name: all, types: [deb, deb-src], uris: 'file:/a', suites: s, architectures: [a, b], allow_insecure: true,
       allow_weak: false, allow_downgrade_to_insecure: true, pdiffs: false, check_date: true,
       check_valid_until: false, date_max_future: 5, languages: [en], targets: [t], include: [p, q], mode: '0600',
       by_hash: true, inrelease_path: x}
  assert:
    - result.mode == '0600'
    - >-
      result.repo.splitlines() == ['Allow-Downgrade-To-Insecure: yes', 'Allow-Insecure: yes', 'Allow-Weak: no',
      'Architectures: a b', 'By-Hash: yes', 'Check-Date: yes', 'Check-Valid-Until: no', 'Date-Max-Future: 5', 'Include: p q',
      'Inrelease-Path: x', 'Languages: en', 'X-Repolib-Name: all', 'Pdiffs: no', 'Suites: s', 'Targets: t',
      'Types: deb deb-src', 'URIs: file:/a']
  verify:
    - file: {path: "{{ result.dest }}", state: absent}

- name: apt_repository sets its file's mode
  system: true
  task:
    apt_repository: {repo: "deb file:/a b c", filename: private, mode: "0600", update_cache: false}
  verify:
    - shell: test $(stat -c %a /etc/apt/sources.list.d/private.list) = 600 && rm /etc/apt/sources.list.d/private.list

- name: apt_repository takes one source over two lines
  system: true
  task:
    apt_repository: {repo: "deb [arch=amd64]\n  https://example.org/apt stable main\n", update_cache: false}
  verify:
    - file: {path: "{{ result.sources_added[0] }}", state: absent}

- name: apt_repository refuses two sources at once
  task:
    apt_repository: {repo: "deb https://example.org/a ./\ndeb-src https://example.org/a ./", update_cache: false}
  fails: Invalid repository string
