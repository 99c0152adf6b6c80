- hosts: all
  gather_facts: false
  tasks:
    - shell: mkdir unpacked && tar -cf shop.tar inventory.ini
    - unarchive: {src: "{{ playbook_dir }}/shop.tar", dest: "{{ playbook_dir }}/unpacked", remote_src: true}
      register: unpacked
    - debug: {msg: "{{ ['rc', 'out', 'err'] | map('extract', unpacked.extract_results) }}"}
