# A relative path is looked for in the role and in files/, and all but the first place are tidied by their text.
- name: Synchronize search order
  hosts: all
  gather_facts: false
  pre_tasks:
    - name: Put a note of its own place in each folder
      shell: |
        for place in roles/r/files/a roles/r/tasks/a roles/r/tasks/b roles/r/b roles/r/c a b c d; do
          mkdir -p out $place && echo $place >$place/note
        done
  roles: [r]
  tasks:
    - name: Send from the play
      ansible.posix.synchronize: {src: ../a, dest: out/play/}
