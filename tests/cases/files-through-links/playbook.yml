# What each module does to a link, a dangling link and a hard link at its destination.
- hosts: all
  gather_facts: false
  vars:
    kinds: [link, dangling, hard]
    url: "file://{{ playbook_dir }}/new"
  tasks:
    - shell: |
        mkdir out parts && cp new parts && cd out
        for module in get_url assemble ini_file known_hosts lineinfile copy; do
          for kind in link hard; do echo old > $module-$kind.old && chmod 640 $module-$kind.old; done
          ln -s $module-link.old $module-link
          ln -s $module-dangling.old $module-dangling
          ln $module-hard.old $module-hard
        done
    - get_url: {url: "{{ url }}", dest: "out/get_url-{{ item }}", force: true}
      loop: "{{ kinds }}"
    - assemble: {src: parts, dest: "out/assemble-{{ item }}"}
      loop: "{{ kinds }}"
    - community.general.ini_file: {path: "out/ini_file-{{ item }}", section: a, option: b, value: c}
      loop: "{{ kinds }}"
    - known_hosts:
        path: "out/known_hosts-{{ item }}"
        name: host
        key: host ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIOMqqnkVzrm0SdG6UOoqKLsabgH5C9okWi0dh2l9GKJl
      loop: "{{ kinds }}"
    - name: Touch a dangling link
      file: {path: out/lineinfile-dangling, state: touch}
      ignore_errors: true
    - lineinfile: {path: "out/lineinfile-{{ item }}", line: new, create: true}
      loop: "{{ kinds }}"
    - copy: {src: new, dest: "out/copy-{{ item }}"}
      loop: "{{ kinds }}"
    - slurp: {src: /dev/null}
      register: nothing
    - debug: {var: nothing.content}
