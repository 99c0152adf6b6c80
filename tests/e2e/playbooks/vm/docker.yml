# Python modules in the sandbox, against a real engine. The machine has no interpreter at the path that it is given.
- hosts: vm1
  gather_facts: false
  vars:
    shop: {name: shop, image: "tiny:1", command: /bin/busybox sleep 600, network_mode: none, stop_timeout: 0, timeout: 600}
  tasks:
    - name: Make an image without a registry
      shell: tar -C / -c bin/busybox | docker import - tiny:1
    - community.docker.docker_container: "{{ shop | combine({'env': {'COLOUR': item}}) }}"
      loop: [red, red, blue]
      register: started
    - {command: docker exec shop /bin/busybox env, register: inside}
    - {community.docker.docker_container: {name: shop, state: absent, force_kill: true, timeout: 600}, register: removed}
    - {command: docker ps --all --quiet, register: left}
    - assert:
        that:
          - started.results | map(attribute='changed') == [true, false, true]
          - started.results | map(attribute='container.Id') | unique | length == 2
          - started.results[2].container.State.Running
          - "'COLOUR=blue' in inside.stdout_lines"
          - removed is changed and left.stdout == ''
    - command: systemctl stop docker.socket docker.service containerd.service
