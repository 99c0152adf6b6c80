# A name in vars_files may depend on the host or on an earlier file, though not on set_fact, and a list means the first that exists.
- hosts: all
  gather_facts: false
  vars_prompt:
    - name: answer
      default: 3
    - name: given
  vars_files:
    - base.yml
    - ["{{ kind }}-{{ inventory_hostname }}.yml", fallback.yml]
    - "{{ later }}.yml"
  tasks:
    - debug:
        msg: "{{ [value, answer, given, late is defined] }}"
    - set_fact:
        later: late
    - debug:
        var: late
