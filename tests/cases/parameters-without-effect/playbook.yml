# Playbooks give `raw` the parameters of `command`, and `fetch` those of `copy`. They do nothing.
- hosts: all
  gather_facts: false
  tasks:
    - raw: echo ran creates=/etc removes=/nowhere
      args: {warn: false}
      register: result
    - debug: {var: result.stdout_lines}
    - fetch: {src: "{{ playbook_dir }}/inventory.ini", dest: out/, flat: true, mode: "0600", validate_md5: true}
