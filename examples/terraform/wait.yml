# Creates an instance, and waits for its status checks with no AWS CLI. Run it with -e ami=AMI_ID.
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
      aws_wait:
        service: ec2
        waiter: instance-status-ok
        params:
          InstanceIds: ["{{ stack.outputs['ec2-id'].value }}"]
        delay: 1
