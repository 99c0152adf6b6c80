- debug: {msg: tagged with the name of the role that includes it}
  tags: "{{ ansible_parent_role_names | first | replace(ansible_collection_name ~ '.', '') }}"
- debug: {msg: not selected}
  tags: "{{ ansible_parent_role_names | first }}"
- import_tasks: "{{ ansible_collection_name }}.yml"
  tags: "{{ ansible_parent_role_paths | first | basename }}"
