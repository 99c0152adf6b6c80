# SELinux in enforcing mode, kernel modules and a reboot. Each change of the policy takes a while under emulation.
- hosts: vm1
  gather_facts: false
  vars:
    steps:
      - &converges
        loop: [check, apply, again]
        check_mode: "{{ item == 'check' }}"
        register: last
        failed_when: last is failed or last.changed != (item != 'again')
      - &changes_nothing {register: last, failed_when: last is failed or last.changed}
      - &would_change {check_mode: true, register: last, failed_when: last is failed or not last.changed}
  tasks:
    - {<<: *converges, selinux: {state: enforcing, policy: default}}
    - shell: test "$(getenforce)" = Enforcing && mkdir -p /tmp/app/bin && echo x >/tmp/app/bin/packed && tar cf /tmp/app.tar -C /tmp app

    - file: {path: /opt/app/bin, state: directory}
    - copy: {dest: "{{ item }}", content: x}
      loop: [/etc/krb5.keytab, /etc/ssh/ssh_host_spare_key, /opt/app/bin/tool]
      register: last
    - assert: {that: "last.results[0].secontext == 'system_u:object_r:krb5_keytab_t:s0'"}
    - lineinfile: {path: /etc/hosts.allow.new, line: x, create: true, setype: net_conf_t}
    - file: {path: /etc/ssh/ssh_host_touched_key, state: touch}
    - unarchive: {src: /tmp/app.tar, dest: /opt, remote_src: true}
    - openssh_keypair: {path: /etc/ssh/ssh_host_made_key, type: ed25519}
    - copy: {src: /etc/krb5.keytab, dest: /opt/app/bin/copied, remote_src: true}
    - cron: {name: nightly, job: "true", user: root, cron_file: nightly}
    # A type that was given by hand is kept by a replaced file, and passed on by a folder.
    - {<<: *converges, file: {path: /srv/site, state: directory, setype: httpd_sys_content_t}}
    - file: {path: /srv/site/pages, state: directory}
    - {<<: *converges, file: {path: /srv/link, src: site, state: link, follow: false, setype: etc_t}}
    - copy: {dest: /srv/site/index, content: old, setype: httpd_sys_content_t}
    - copy: {dest: /srv/site/index, content: new}
    - copy: {dest: /etc/ssh/ssh_host_reset_key, content: x, setype: etc_t, seuser: unconfined_u}
    - {<<: *converges, file: {path: /etc/ssh/ssh_host_reset_key, setype: _default}}
    - {<<: *changes_nothing, copy: {dest: /etc/krb5.keytab, content: x, seuser: _default, setype: _default}}
    - command: stat -c %C {{ labels | join(' ') }}
      register: last
      failed_when: last.stdout_lines != labels.values() | map('regex_replace', '(.*) (.*)', '\\1:object_r:\\2:s0') | list
      vars:
        labels:
          /etc/krb5.keytab: system_u krb5_keytab_t
          /etc/ssh/ssh_host_spare_key: system_u sshd_key_t
          /opt/app/bin/tool: system_u bin_t
          /etc/hosts.allow.new: system_u net_conf_t
          /etc/ssh/ssh_host_touched_key: unconfined_u sshd_key_t
          /opt/app/bin: unconfined_u bin_t
          /opt/app/bin/packed: unconfined_u bin_t
          /etc/ssh/ssh_host_made_key: system_u sshd_key_t
          /opt/app/bin/copied: system_u bin_t
          /etc/cron.d/nightly: system_u system_cron_spool_t
          /srv/site/pages: unconfined_u httpd_sys_content_t
          /srv/site/index: system_u httpd_sys_content_t
          /etc/ssh/ssh_host_reset_key: unconfined_u sshd_key_t

    - {<<: *converges, seboolean: {name: httpd_can_network_connect_db, state: true}}
    - seboolean: {name: httpd_can_network_connect, state: true, persistent: true}
    - {<<: *changes_nothing, seboolean: {name: httpd_can_network_connect, state: true, persistent: true}}

    # `semanage` looks protocols up, and the machine has no list of them.
    - copy: {dest: /etc/protocols, content: "tcp 6 TCP\nudp 17 UDP\n"}
    - seport: {ports: "22,8991,8995-8997,8080", proto: tcp, setype: ssh_port_t}
    - {<<: *changes_nothing, seport: {ports: [8991, 8995-8997, 8080], proto: tcp, setype: ssh_port_t}}
    - {<<: *changes_nothing, seport: {ports: 8991, proto: udp, setype: ssh_port_t, state: absent, local: true}}
    - seport: {ports: 8991, proto: tcp, setype: ssh_port_t, state: absent}

    - {<<: *converges, sefcontext: {target: /srv/shop(/.*)?, setype: httpd_sys_content_t}}
    - {<<: *would_change, sefcontext: {target: /srv/shop(/.*)?, state: absent}}
    - {<<: *changes_nothing, sefcontext: {target: /srv/shop(/.*)?, ftype: d, state: absent}}
    - {<<: *converges, sefcontext: {target: /srv/outlet, substitute: /srv/shop}}
    - copy: {dest: /srv/outlet/, src: "{{ playbook_dir }}/selinux.yml"}
      register: last
      failed_when: "'httpd_sys_content_t' not in last.secontext"

    - {<<: *converges, modprobe: {name: dummy, params: numdummies=2, persistent: present}}
    - command: ip link show dummy1
    # Debian's policy does not let logind schedule a shutdown, for Ansible either. The boot must enforce it again.
    - shell: setenforce 0; cat /proc/sys/kernel/random/boot_id
      register: boot
    - reboot: {reboot_timeout: 1800, connect_timeout: 120}
    - shell: |
        set -ex
        test "$(cat /proc/sys/kernel/random/boot_id)" != {{ boot.stdout }}
        test "$(getenforce)" = Enforcing
        getsebool httpd_can_network_connect | grep 'on$'
        getsebool httpd_can_network_connect_db | grep 'off$'
        grep ^dummy /proc/modules
        test "$(semanage port --list --locallist --noheading | tr -d , | xargs -n 1 | sort | xargs)" = '8080 8995-8997 ssh_port_t tcp'
    - {<<: *converges, modprobe: {name: dummy, state: absent}}
