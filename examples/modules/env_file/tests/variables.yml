- name: sets, replaces and removes, and keeps the rest
  given:
    env: "# The shop\nPORT=80\nDEBUG=1\nPORT=81\nPORTAL=on\n"
  task:
    env_file:
      path: "{{ scratch }}/env"
      variables: {PORT: 8080, DEBUG: null, TITLE: two words}
  files:
    env: "# The shop\nPORT=8080\nPORTAL=on\nTITLE='two words'\n"

- name: makes a new file private
  task:
    env_file: {path: "{{ scratch }}/env", variables: {TOKEN: abc}}
  verify:
    - stat: {path: "{{ scratch }}/env"}
      register: made
    - assert: {that: made.stat.mode == "0600"}

- name: refuses a line break
  task:
    env_file: {path: "{{ scratch }}/env", variables: {A: "1\nB=2"}}
  fails: line break
