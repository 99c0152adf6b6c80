- copy:
    dest: "{{ playbook_dir }}/made.yml"
    content: "- debug: {msg: {{ item }}}"
- include_tasks: made.yml
