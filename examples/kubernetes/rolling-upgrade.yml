# Upgrades a package on one node at a time. The inventory's host names are the nodes' names.
- name: Upgrade the nodes
  hosts: all
  serial: 1
  become: true
  gather_facts: false
  vars:
    package: kubelet
  tasks:
    - name: Drain
      kubernetes.core.k8s_drain:
        name: "{{ inventory_hostname }}"
        delete_options:
          ignore_daemonsets: true
          terminate_grace_period: "{{ grace_period | default(omit) }}"
          wait_timeout: 300
      delegate_to: localhost
      become: false

    - name: Upgrade
      ansible.builtin.apt:
        name: "{{ package }}"
        state: latest

    - name: Uncordon
      kubernetes.core.k8s_drain:
        name: "{{ inventory_hostname }}"
        state: uncordon
      delegate_to: localhost
      become: false
