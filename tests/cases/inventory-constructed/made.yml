plugin: ansible.builtin.constructed
compose:
  threads: cores * 2
groups:
  large: threads > 8
  front-end: "'web' in group_names and inventory_hostname != 'n3'"
keyed_groups:
  - {key: zone, prefix: zone, parent_group: zoned}
  - {key: labels, trailing_separator: false}
  - {key: "zone | default('')", prefix: at, separator: '', default_value: nowhere}
