# What one term's options mean for the terms after it.
- hosts: n1
  gather_facts: false
  tasks:
    - debug:
        msg:
          - "{{ query('ini', 'port section=web file=site.ini', 'port section=db', 'user') }}"
          - "{{ query('csvfile', 'ann file=staff.csv delimiter=,', 'bo') }}"
    - name: A dictionary of first_found starts afresh, and a name does not
      debug:
        msg:
          - "{{ lookup('first_found', {'files': 'none', 'paths': 'extra'}, {'files': 'site.ini'}) | relpath(playbook_dir) }}"
          - "{{ lookup('first_found', {'files': 'none', 'paths': 'extra'}, 'site.ini') | relpath(playbook_dir) }}"
          - "{{ lookup('first_found', {'files': 'site.ini'}, paths=['extra']) | relpath(playbook_dir) }}"
    - debug: {var: item}
      with_first_found: [{files: none, skip: true}, {files: neither}]
      ignore_errors: true
    - name: The template lookup has no lstrip_blocks
      debug:
        msg: "{{ lookup('template', 'indented.j2', lstrip_blocks=true) }}"
