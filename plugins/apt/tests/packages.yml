- name: apt installs a package from a file, which `only_upgrade` is not about
  system: true
  given:
    package/DEBIAN/control: "Package: playbox-fixture\nVersion: 1\nArchitecture: all\nMaintainer: none\nDescription: none\n"
  setup:
    - command: dpkg-deb -b {{ scratch }}/package {{ scratch }}/fixture.deb
  task:
    apt: {deb: "{{ scratch }}/fixture.deb", only_upgrade: true}
  verify:
    - command: dpkg -s playbox-fixture
    - command: dpkg --purge playbox-fixture
