# delegate_facts gives each delegate its own variables, while register stays with the task's host.
- hosts: n1
  gather_facts: false
  tasks:
    - set_fact:
        mark: "{{ item }} from {{ inventory_hostname }} at {{ ansible_host }}"
      delegate_to: "{{ item }}"
      delegate_facts: true
      loop: [n2, n3]
      register: marked
    - set_fact:
        own: kept
      delegate_to: elsewhere
    - debug:
        msg: "{{ [mark is defined, own, hostvars.n2.mark, hostvars.n3.mark, 'marked' in hostvars.n2] }}"
