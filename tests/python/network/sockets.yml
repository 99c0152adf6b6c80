- hosts: fleet
  gather_facts: false
  vars: {ansible_python_interpreter: "{{ ansible_playbook_python }}"}
  tasks:
    - copy: {src: servers.py, dest: /srv/net/}
    - {command: /usr/bin/python3 /srv/net/servers.py /srv/net, register: ports}
    - import_tasks: prepare.yml
    - {client: {ports: "{{ ports.stdout | from_json }}", folder: /srv/net}, register: client}
    - set_fact: {"seen_{{ item.key }}": "{{ item.value }}"}
      loop: "{{ client.found | dict2items }}"
      loop_control: {label: "{{ item.key }}"}
    - import_tasks: ../save.yml
