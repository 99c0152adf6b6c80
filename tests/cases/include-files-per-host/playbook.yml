# Hosts that include different files take turns, and a missing file fails its host whatever ignore_errors says.
- hosts: all
  gather_facts: false
  tasks:
    - include_tasks:
        file: "{{ inventory_hostname }}.yml"
      ignore_errors: true
      register: included
    - include_tasks: n1.yml
      loop: [same, same, other]
      when: item == 'same'
    - debug:
        var: included
