# Variable files read the same with CRLF, a byte-order mark or no last newline, and a JSON file follows the rules of JSON.
- name: Files as saved
  hosts: all
  gather_facts: false
  vars_files: [windows.yml, data.json]
  tasks:
    - name: Show
      debug:
        msg:
          - "{{ block }}"
          - "{{ folded }}"
          - "{{ last }}"
          - "{{ size }}"
          - "{{ face }}"
          - "{{ word }}"
          - "{{ templated }}"
