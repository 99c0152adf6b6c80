# Each case runs in a scratch folder as check, apply, and apply again.
- name: writes the greeting
  task:
    example_module: {path: "{{ scratch }}/motd", name: Zoë}
  files:
    motd: "Hello, Zoë!\n"
  assert:
    - result.greeting == "Hello, Zoë!"

- name: leaves a file that is right alone
  given:
    motd: "Hello, world!\n"
  task:
    example_module: {path: "{{ scratch }}/motd"}
  changed: false

- name: refuses an empty name
  task:
    example_module: {path: "{{ scratch }}/motd", name: ""}
  fails: is empty
  files:
    motd: null
