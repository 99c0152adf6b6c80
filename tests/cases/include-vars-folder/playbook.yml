# include_vars reads a folder in order, with filters, a depth, a name and merging.
- hosts: all
  gather_facts: false
  vars:
    nested: {kept: 1}
  tasks:
    - include_vars:
        dir: settings
        name: everything
        ignore_unknown_extensions: true
      register: loaded
    - include_vars:
        dir: settings
        name: shallow
        depth: 1
        ignore_files: [b.yml, notes.txt]
    - include_vars:
        dir: settings
      ignore_errors: true
    - include_vars:
        file: settings/b.yml
        hash_behaviour: merge
    - debug:
        msg: "{{ [everything, shallow, nested, loaded.ansible_included_var_files | map('basename')] }}"
    - name: A false pattern is none
      include_vars: {dir: settings, name: unfiltered, files_matching: 0, ignore_unknown_extensions: true}
    - debug:
        msg: "{{ unfiltered == everything }}"
