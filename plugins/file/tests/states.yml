- name: file makes folders
  task:
    file: {path: "{{ scratch }}/a/b", state: directory, mode: "0750"}
  assert: [result.mode == "0750"]

- name: file makes a hard link
  given: {first: text}
  task:
    file: {path: "{{ scratch }}/second", src: "{{ scratch }}/first", state: hard}
  files: {second: text}

- name: file removes a tree
  given: {tree/deep/leaf: text}
  task:
    file: {path: "{{ scratch }}/tree", state: absent}
  files: {tree: null}
