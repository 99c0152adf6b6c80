- hosts: all
  gather_facts: false
  tasks:
    - debug: {msg: "{{ q('fileglob', item) | map('replace', playbook_dir, '') }}"}
      loop: [./sub/*.txt, sub/./a.txt, sub//deep/..//*.txt]
    - debug: {msg: "{{ (playbook_dir ~ item) | fileglob | map('replace', playbook_dir, '') }}"}
      loop: [/./sub/../sub/*.txt, /sub//a.txt, /s*//./a.txt]
