# Padding, garbage and joined streams are taken or refused as each compression's own program does.
- name: Unarchive trailing bytes
  hosts: all
  gather_facts: false
  vars:
    names: "{{ ['zeros', 'odd', 'garbage', 'late', 'halves'] | product(['gzip', 'bzip2', 'xz', 'zstd', 'cat', 'zip']) | map('join', '.') }}"
  tasks:
    - name: Prepare
      shell: |
        echo one >one && echo two >two && tar cf whole.tar one two && zip -q whole.zip one two && cp whole.zip halves.zip
        for kind in gzip bzip2 xz zstd cat; do
          $kind <whole.tar >whole.$kind
          (head -c 1024 whole.tar | $kind; $kind </dev/null; tail -c +1025 whole.tar | $kind) >halves.$kind
        done
        for kind in gzip bzip2 xz zstd cat zip; do
          (cat whole.$kind; head -c 1000 /dev/zero) >zeros.$kind
          (cat whole.$kind; head -c 1 /dev/zero) >odd.$kind
          (cat whole.$kind; echo some garbage at the end) >garbage.$kind
          (cat zeros.$kind; echo some garbage at the end) >late.$kind
        done
        mkdir out && cd out && mkdir {{ names | join(' ') }}
    - name: Unpack
      unarchive: {src: "{{ playbook_dir }}/{{ item }}", dest: "{{ playbook_dir }}/out/{{ item }}", remote_src: true}
      loop: "{{ names }}"
      ignore_errors: true
      register: unpacked
    - name: Show the handlers
      debug: {msg: "{{ unpacked.results | reject('failed') | map(attribute='handler') | join(' ') }}"}
