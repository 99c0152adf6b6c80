# The variables that describe roles, as a dependency, an included role and the play see them.
- name: Roles
  hosts: all
  gather_facts: false
  vars:
    view:
      - "{{ role_name | default('-') }}"
      - "{{ ansible_parent_role_names | default('-') }}"
      - "{{ role_names | sort }}"
      - "{{ ansible_dependent_role_names }}"
      - "{{ ansible_play_name }}"
  roles: [outer]
  tasks:
    - debug:
        var: view
