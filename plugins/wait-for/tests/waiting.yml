- name: wait_for finds text in a file
  given: {log: "port 80 is open\n"}
  task:
    wait_for: {path: "{{ scratch }}/log", search_regex: 'port (\d+)', timeout: 5}
  changed: false
  assert: ["result.match_groups == ['80']"]
