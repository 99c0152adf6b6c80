# Leaving out what a folder holds keeps the folder, and an option for tar alone changes nothing the second time.
- hosts: all
  gather_facts: false
  module_defaults:
    unarchive: {src: "{{ playbook_dir }}/app.tgz", remote_src: true}
  tasks:
    - shell: mkdir -p app/cache out/a out/b out/c out/d && touch app/cache/c 'app/[m]' && tar czf app.tgz app
    - unarchive: {dest: "{{ playbook_dir }}/out/a", exclude: [app/cache/*]}
    - unarchive: {dest: "{{ playbook_dir }}/out/b", extra_opts: [--exclude=app/cache/]}
    - unarchive: {dest: "{{ playbook_dir }}/out/c", extra_opts: ["app/[m]"]}
    - unarchive: {dest: "{{ playbook_dir }}/out/d", extra_opts: [--acls, --strip-components=1]}
      loop: [1, 2]
