# The way that playbooks wait without a module. It runs unchanged; wait.yml is the better way.
- name: Create an instance
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Apply the project
      community.general.terraform:
        project_path: "{{ playbook_dir }}/stack"
        force_init: true
        variables:
          ami: "{{ ami }}"
      register: stack

    - name: Wait for its status checks
      ansible.builtin.shell: aws ec2 wait instance-status-ok --instance-ids {{ stack.outputs['ec2-id'].value }}
      changed_when: false
