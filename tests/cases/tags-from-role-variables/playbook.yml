# Tags and imports are settled without a host, but know their play, their collection and the roles that lead to them.
- name: launch
  hosts: all
  gather_facts: false
  roles: [acme.web.site]
  tasks:
    - debug: {msg: tagged with the play's name}
      tags: "{{ ansible_play_name }}"
