# The way that playbooks do it without modules. It runs unchanged; wait.yml is the better way.
- name: Deploy, and wait for the nodes
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Apply the manifest
      ansible.builtin.command: kubectl apply -f {{ playbook_dir }}/files/shop.yml
      register: applied
      changed_when: applied.stdout_lines | reject('search', 'unchanged$') | length > 0

    - name: Wait for three ready nodes
      ansible.builtin.shell: kubectl get node --no-headers | awk '$2 == "Ready"' | wc -l
      register: ready
      until: ready.stdout | int == 3
      retries: 60
      delay: 1
      changed_when: false
