# `vars` leaves out what only the running task is given. `varnames` does not.
- hosts: all
  gather_facts: false
  vars:
    ansible_timeout: 20
    names: [ansible_host, ansible_current_hosts, ansible_failed_hosts, ansible_search_path, ansible_pipelining,
      ansible_shell_executable, ansible_timeout, ansible_ssh_timeout, ansible_play_batch]
  tasks:
    - debug: {msg: "{{ names | select('in', vars.keys() | list) }}"}
    - debug: {msg: "{{ names | select('in', q('varnames', '^ansible_')) }}"}
