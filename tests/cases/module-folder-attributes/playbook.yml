# A tree that is copied into a folder gets the task's attributes, and that folder does not.
# A symbolic mode keeps the setgid bit that a new folder inherits.
- hosts: all
  gather_facts: false
  tasks:
    - name: Make the folders
      shell: mkdir -p app/bin out/opt out/srv out/shared && echo run >app/bin/run && chmod 2775 out/shared && ln -s out/shared link
    - name: Copy twice
      copy: "{{ item | combine({'src': 'app', 'remote_src': true}) }}"
      vars:
        probes:
          - {dest: out/opt, mode: "0750"}
          - {dest: out/srv/, directory_mode: "0700"}
          - {dest: out/new/, mode: "0750"}
      loop: "{{ probes * 2 }}"
      loop_control: {label: "{{ item.dest }}"}
      register: copied
    - debug: {msg: "{{ copied.results[:3] | map(attribute='dest') | map('basename') }}"}
    - file: {path: "{{ item }}", state: directory, mode: "g+w,o-rwx"}
      loop: [out/shared/deep/er, "{{ playbook_dir }}/out/plain/", link/linked, app/../out/around, here]
