- name: ping answers with its data
  task:
    ping: {data: here}
  changed: false
  assert: [result.ping == 'here']
