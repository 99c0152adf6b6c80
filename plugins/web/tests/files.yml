- name: get_url copies a file that matches its checksum
  given: {tool: abc}
  task:
    get_url:
      url: file://{{ scratch }}/tool
      dest: "{{ scratch }}/copy"
      checksum: sha1:A9993E364706816ABA3E25717850C26C9CD0D89D
  files: {copy: abc}

- name: get_url finds its checksum in a list
  given: {tool: abc, sums: "00  other\r\n900150983cd24fb0d6963f7d28e17f72 *tool\r\n", folder/: null}
  task:
    get_url: {url: "file://{{ scratch }}/tool", dest: "{{ scratch }}/folder", checksum: "md5:file://{{ scratch }}/sums"}
  files: {folder/tool: abc}

- name: get_url keeps the old file when the checksum is wrong
  given: {tool: abc, copy: old}
  task:
    get_url: {url: "file://{{ scratch }}/tool", dest: "{{ scratch }}/copy", checksum: "md5:00"}
  fails: did not match
  files: {copy: old}

- name: uri has changed nothing when it cannot write dest
  given: {note: text}
  task:
    uri: {url: "file://{{ scratch }}/note", dest: "{{ scratch }}/missing/note"}
  fails: Could not write
  assert: [result is not changed, result.status == 200]

- name: get_url needs no tmp_dest when it has nothing to download
  given: {tool: abc}
  task:
    get_url:
      url: file://{{ scratch }}/nothing
      dest: "{{ scratch }}/tool"
      tmp_dest: "{{ scratch }}/missing"
      checksum: md5:900150983cd24fb0d6963f7d28e17f72
  changed: false
