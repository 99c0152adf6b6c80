- name: package leaves an installed package alone
  system: true
  task:
    package: {name: dpkg}
  changed: false
