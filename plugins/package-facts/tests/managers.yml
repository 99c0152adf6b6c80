- name: package_facts lists Debian packages
  system: true
  task:
    package_facts: {manager: apt}
  changed: false
  assert: ["result.ansible_facts.packages.dpkg[0].source == 'apt'", "result.ansible_facts.packages.dpkg[0].origin is string"]
