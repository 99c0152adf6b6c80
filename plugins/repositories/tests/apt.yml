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
