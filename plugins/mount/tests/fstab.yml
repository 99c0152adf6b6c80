- name: mount rewrites the line of its mount point
  given: {fstab: "/dev/a  /  ext4 rw 0 1\n/dev/b /srv/my\\040data ext4 rw\n"}
  task:
    mount: {path: /srv/my data, src: /dev/c, fstype: xfs, boot: false, state: present, fstab: "{{ scratch }}/fstab"}
  files: {fstab: "/dev/a  /  ext4 rw 0 1\n/dev/c /srv/my\\040data xfs defaults,noauto 0 0\n"}

- name: mount tells swap lines apart by their source
  given: {fstab: "/one none swap sw 0 0\n/two none swap sw 0 0\n"}
  task:
    mount: {path: none, src: /one, state: absent_from_fstab, fstab: "{{ scratch }}/fstab"}
  files: {fstab: "/two none swap sw 0 0\n"}

- name: mount_facts reads a table
  given: {fstab: "UUID=abc /no/such\\040place ext4 rw 0 2\n"}
  task:
    mount_facts: {sources: "{{ scratch }}/fstab"}
  changed: false
  assert: ["result.ansible_facts.mount_points['/no/such place'].uuid == 'abc'"]

- name: a state that writes no line needs no fstab
  task:
    mount: {path: "{{ scratch }}/point", fstab: "{{ scratch }}", state: unmounted}
  changed: false
