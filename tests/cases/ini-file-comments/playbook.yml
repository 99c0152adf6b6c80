# Which commented and indented lines count as an option.
- hosts: all
  gather_facts: false
  tasks:
    - file: {path: out, state: directory}
    - copy: {dest: "out/{{ item }}", content: "[s]\n# o\n## o = 1\n\t; o = 2\n  o = 3\n;o\n"}
      loop: [value, values, added, active, bare, absent]
    - community.general.ini_file: {path: out/value, section: s, option: o, value: "4"}
    - community.general.ini_file: {path: out/values, section: s, option: o, values: ["3", "5", "6"]}
    - community.general.ini_file: {path: out/added, section: s, option: o, value: "2", exclusive: false}
    - community.general.ini_file: {path: out/active, section: s, option: o, value: "4", modify_inactive_option: false}
    - community.general.ini_file: {path: out/bare, section: s, option: o, allow_no_value: true}
    - community.general.ini_file: {path: out/absent, section: s, option: o, state: absent}
