# Each loop_control option, and what the items of a loop see of each other.
- hosts: all
  gather_facts: false
  tasks:
    - name: Extended
      debug:
        msg: "{{ [position, ansible_loop, ansible_loop_var, ansible_index_var] }}"
      loop: [a, b, c]
      loop_control:
        loop_var: letter
        index_var: position
        extended: true
        extended_allitems: false
        label: "{{ letter }}{{ position }}"
    - name: Break
      set_fact:
        total: "{{ total | default(0) + item }}"
      loop: [1, 2, 3, 4]
      loop_control:
        break_when: total >= 3
        pause: 0.01
      register: summed
    - debug:
        msg: "{{ [total, summed.results | map(attribute='break_when_result'), summed.msg] }}"
    - name: The previous item's result
      debug:
        msg: "{{ seen.item | default('none') }}"
      loop: [x, y]
      register: seen
    - name: A guarded undefined list
      debug:
      loop: "{{ missing }}"
      when: missing is defined
    - name: Not a list
      debug:
      loop: "{{ 'text' }}"
      ignore_errors: true
    - name: A failed loop sets nothing
      set_fact:
        "partial{{ item }}": true
      loop: [1, 2]
      failed_when: item == 2
      ignore_errors: true
    - debug:
        msg: "{{ partial1 is defined }}"
