# with_* hands its terms to a lookup, and first_found looks in the folder that suits the task.
- hosts: all
  gather_facts: false
  tasks:
    - debug:
        msg: "{{ item }}"
      with_items: [1, [2, 3]]
    - debug:
        msg: "{{ item }}"
      with_items: lone
    - debug:
        msg: "{{ item.value }}"
      with_dict: {a: 1}
      loop_control:
        label: "{{ item.key }}"
    - debug:
        msg: "{{ item }}"
      with_sequence: start=1 end=2
    - include_vars: "{{ item }}"
      with_first_found: ["{{ missing }}.yml", absent.yml, present.yml]
      loop_control:
        label: "{{ item | basename }}"
    - debug:
        var: found
