- name: archive packs a folder
  given: {tree/a: "a\n", tree/deep/b: "b\n"}
  task:
    archive: {path: "{{ scratch }}/tree", dest: "{{ scratch }}/tree.tar.gz"}
  verify:
    - command: tar -tf {{ scratch }}/tree.tar.gz tree/deep/b

- name: unarchive unpacks an archive on the host
  given: {tree/a: "a\n", out/: null}
  setup:
    - command: tar -C {{ scratch }} -czf {{ scratch }}/tree.tar.gz tree
  task:
    unarchive: {src: "{{ scratch }}/tree.tar.gz", dest: "{{ scratch }}/out", remote_src: true}
  files: {out/tree/a: "a\n"}

- name: archive compresses a tar file once
  given: {tree/a: "a\n"}
  setup:
    - command: tar -C {{ scratch }} -cf {{ scratch }}/tree.tar tree
  task:
    archive: {path: "{{ scratch }}/tree.tar"}

- name: archive lists only the files of a zip, which is still an archive once they are gone
  given: {tree/deep/b: "b\n"}
  task:
    archive: {path: "{{ scratch }}/tree", dest: "{{ scratch }}/tree.zip", format: zip, remove: true}
  assert: ["result.archived == [scratch ~ '/tree/deep/b']", again.dest_state == 'archive']

- name: unarchive leaves the mode of a folder that a link leads to
  given: {tree/lib/deep/a: "a\n", out/real/deep/: null}
  setup:
    - shell:
        chdir: "{{ scratch }}"
        cmd: chmod -R 700 tree/lib; tar -C tree -cf tree.tar lib; chmod 755 out/real; ln -s real out/lib
  task:
    unarchive: {src: "{{ scratch }}/tree.tar", dest: "{{ scratch }}/out", remote_src: true}
  verify:
    - shell: cd {{ scratch }}/out; test "$(stat -c %a real real/deep | xargs)" = '755 700'

- name: archive calls a zip of one file an archive
  given: {note: text}
  task:
    archive: {path: "{{ scratch }}/note", dest: "{{ scratch }}/packed", format: zip}
  assert: [result.dest_state == 'archive']

- name: archive goes by the name once its sources are gone
  given: {a: text, b: text}
  task:
    archive: {path: ["{{ scratch }}/a", "{{ scratch }}/b"], dest: "{{ scratch }}/packed", remove: true}
  assert: [again.dest_state == 'compress']

- name: archive leaves a folder at dest alone
  given: {out/: null}
  task:
    archive: {path: "{{ scratch }}/nothing", dest: "{{ scratch }}/out", mode: "0600"}
  fails: is a directory

- name: unarchive dates a folder that exists
  given: {tree/a: "a\n", out/tree/: null}
  setup:
    - command: tar -C {{ scratch }} --mtime=@1000000000 -cf {{ scratch }}/tree.tar tree
  task:
    unarchive: {src: "{{ scratch }}/tree.tar", dest: "{{ scratch }}/out", remote_src: true}
  verify:
    - shell: test $(stat -c %Y {{ scratch }}/out/tree) = 1000000000

- name: unarchive gives both times of a zip to a file whose content is right
  given: {a: "a\n", out/a: "a\n"}
  setup:
    - command: touch -d @1000000000 {{ scratch }}/a
    - archive: {path: "{{ scratch }}/a", dest: "{{ scratch }}/a.zip", format: zip}
    - unarchive: {src: "{{ scratch }}/a.zip", dest: "{{ scratch }}/out", remote_src: true}
    - shell: test "$(stat -c '%X %Y' {{ scratch }}/out/a)" = '1000000000 1000000000'
  task:
    unarchive: {src: "{{ scratch }}/a.zip", dest: "{{ scratch }}/out", remote_src: true}
  changed: false

- name: unarchive has `extract_results` when only a time is wrong
  given: {a: "a\n", out/a: "a\n"}
  setup:
    - command: tar -C {{ scratch }} --mtime=@1000000000 -cf {{ scratch }}/a.tar a
  task:
    unarchive: {src: "{{ scratch }}/a.tar", dest: "{{ scratch }}/out", remote_src: true}
  assert: [result.extract_results.rc == 0, again.extract_results is undefined]

- name: unarchive fills a folder that exists before it closes it
  system: true
  given: {tree/a: "a\n", out/tree/: null}
  setup:
    - shell: cd {{ scratch }}; tar -cf tree.tar tree; chmod 755 .; chown -R nobody out
  task:
    unarchive: {src: "{{ scratch }}/tree.tar", dest: "{{ scratch }}/out", remote_src: true, mode: a-w}
    become: true
    become_user: nobody
  files: {out/tree/a: "a\n"}
  verify:
    - shell: test $(stat -c %a {{ scratch }}/out/tree) = 555

- name: archive compresses a lone file whatever the patterns exclude
  given: {a.log: "a\n"}
  task:
    archive: {path: "{{ scratch }}/a.log", exclusion_patterns: ["*.log"]}
  verify:
    - shell: test "$(gzip -dc {{ scratch }}/a.log.gz)" = a

- name: archive does not compress a file onto itself
  given: {a: "a\n"}
  task:
    archive: {path: "{{ scratch }}/a", dest: "{{ scratch }}/a"}
  fails: is `dest` itself
  files: {a: "a\n"}

- name: unarchive unpacks nothing for an owner that has a group in it
  given: {a: "a\n", out/: null}
  setup:
    - command: tar -C {{ scratch }} -cf {{ scratch }}/a.tar a
  task:
    unarchive:
      src: "{{ scratch }}/a.tar"
      dest: "{{ scratch }}/out"
      remote_src: true
      owner: root:root
      extra_opts: [--transform, s/a/z/]
  fails: Invalid owner or group ID
  files: {out/z: null}
