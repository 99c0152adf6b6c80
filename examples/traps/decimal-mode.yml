# The file gets the mode 1204, and its owner cannot read it.
- name: Write a file
  hosts: web1
  gather_facts: false
  tasks:
    - name: Write the settings
      ansible.builtin.copy:
        content: "port = 80\n"
        dest: "{{ playbook_dir }}/out"
        mode: 644
