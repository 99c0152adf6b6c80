# The last things that happen before the power is cut. A tree is flushed whole, and so comes first.
- hosts: vm1
  gather_facts: false
  tasks:
    - copy: {src: "{{ tree }}/", dest: /srv/cut/}
    - file: {path: /srv/cut/edited, state: touch}
    - lineinfile: {path: /srv/cut/edited, line: kept}
    - copy: {dest: /srv/cut/new, content: "kept\n"}
