# The slip would show only after the instance had been made.
- name: Make an instance
  hosts: web1
  gather_facts: false
  tasks:
    - name: Stand in for Terraform
      ansible.builtin.set_fact:
        outputs: {ec2-id: {value: i-0123}}

    - name: Use the instance
      ansible.builtin.debug:
        msg: "{{ outputs.ec2-id.value }}"
