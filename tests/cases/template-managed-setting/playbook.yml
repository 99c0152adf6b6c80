# The setting `ansible_managed` names the template and takes its time of change. A file's name is never rendered.
- hosts: n1
  gather_facts: false
  tasks:
    - file: {path: out, state: directory, mode: "0755"}
    - copy: {src: templates/motd.j2, dest: "./templates/100%d {x}.j2"}
    - file: {path: "templates/{{ item }}", modification_time: "202003041200.00"}
      loop: [motd.j2, "100%d {x}.j2"]
    - template: {src: "{{ item }}", dest: "./out/{{ item }}", mode: "0644"}
      loop: [motd.j2, "100%d {x}.j2"]
    - template: {src: motd.j2, dest: ./out/own, mode: "0644"}
      vars: {ansible_managed: "a variable is as it is: {file} %Y"}
