# A lookup tries the role's `tasks` before this folder.
- include_tasks: "{{ item }}"
  with_first_found: [same.yml]
  loop_control: {label: same}
# An import tries the playbook's `tasks` before the role's.
- import_tasks: shared.yml
