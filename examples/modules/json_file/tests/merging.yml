- name: merges deeply, and removes with null
  given:
    daemon.json: '{"debug": true, "log": {"driver": "local"}}'
  task:
    json_file:
      path: "{{ scratch }}/daemon.json"
      settings: {debug: null, log: {size: 10m}}
  files:
    daemon.json: |
      {
        "log": {
          "driver": "local",
          "size": "10m"
        }
      }

- name: keeps the layout of a file that is right
  given:
    daemon.json: '{ "a":1 }'
  task:
    json_file: {path: "{{ scratch }}/daemon.json", settings: {a: 1}}
  changed: false

- name: refuses a damaged file
  given:
    daemon.json: '{"a": '
  task:
    json_file: {path: "{{ scratch }}/daemon.json", settings: {a: 1}}
  fails: is not JSON

- name: the filter merges alike
  assert:
    - "{'a': 1, 'b': 2} | merge_patch({'a': none}) == {'b': 2}"
