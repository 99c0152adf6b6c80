# mount, alternatives, locale_gen, and hostname and timezone without systemd.
- hosts: node1
  gather_facts: false
  vars:
    steps:
      - &converges
        loop: [check, apply, again]
        check_mode: "{{ item == 'check' }}"
        register: last
        failed_when: last is failed or last.changed != (item != 'again')
      - &changes_nothing {register: last, failed_when: last is failed or last.changed}
      - &fails {register: last, failed_when: "last is not failed or says not in last.msg"}
  tasks:
    - shell: printf '# disks\n/swap1  none swap sw\n' >/etc/fstab; mkdir /srv/real; touch /srv/real/mark
    - {<<: *converges, ansible.posix.mount: {path: /mnt/a b/c, src: tmpfs, fstype: tmpfs, opts: size=1m, state: mounted}}
    - {<<: *converges, mount: {path: /mnt/a b/c, src: tmpfs, fstype: tmpfs, opts: size=2m, boot: false, state: mounted}}
    - shell: findmnt '/mnt/a b/c' | grep size=2048k
    - {<<: *converges, mount: {path: none, src: /swap2, fstype: swap, opts: sw, state: present}}
    - {<<: *changes_nothing, mount: {path: none, src: /swap1, fstype: swap, opts: sw, state: present}}
    - {<<: *converges, mount: {path: /mnt/bound, src: /srv/real, fstype: none, opts: bind, passno: 2, state: mounted}}
    - {<<: *fails, vars: {says: Error mounting}, mount: {path: /mnt/bad/deep/er, src: nothing, fstype: nothing, state: mounted}}
    - shell: |
        test -e /mnt/bound/mark && test ! -e /mnt/bad && diff - /etc/fstab <<'END'
        # disks
        /swap1  none swap sw
        tmpfs /mnt/a\040b/c tmpfs size=2m,noauto 0 0
        /swap2 none swap sw 0 0
        /srv/real /mnt/bound none bind 0 2
        END
    - {<<: *converges, mount: {path: /mnt/bound, src: /usr/share, fstype: none, opts: bind, state: mounted}}
    - shell: test -d /mnt/bound/doc && umount /mnt/bound
    - {<<: *converges, mount: {path: /mnt/bound, src: /srv/real, fstype: none, opts: "bind,ro", state: mounted}}
    - mount: {path: /mnt/bound, state: remounted}
    - shell: touch /srv/real/mark && ! touch /mnt/bound/mark
    - {<<: *converges, mount: {path: /mnt/bound, state: unmounted}}
    - {<<: *converges, mount: {path: /mnt/bound, state: absent_from_fstab}}
    - {mount: {path: /mnt/a b/c, opts: ro, state: remounted}, register: last, failed_when: last is not changed}
    - shell: findmnt -no OPTIONS '/mnt/a b/c' | grep ^ro
    - {<<: *converges, mount: {path: /mnt/a b/c, state: absent}}
    - {<<: *converges, mount: {path: none, src: /swap1, fstype: swap, state: absent}}
    - mount: {path: /mnt/brief, src: brief, fstype: tmpfs, opts: "size={{ item }}", state: ephemeral}
      loop: [1m, 3m]
    - {<<: *fails, vars: {says: different source}, mount: {path: /mnt/brief, src: other, fstype: tmpfs, state: ephemeral}}
    - {<<: *converges, mount: {path: /mnt/own, src: own, fstype: tmpfs, fstab: /etc/own/fstab, state: mounted}}
    - shell: |
        findmnt /mnt/brief | grep size=3072k && findmnt /mnt/own && test -d /mnt/bound -a ! -e '/mnt/a b/c' &&
          printf '# disks\n/swap2 none swap sw 0 0\n' | cmp - /etc/fstab

    - {<<: *fails, vars: {says: link}, alternatives: {name: shop, path: /bin/true}}
    - {<<: *fails, vars: {says: does not exist}, alternatives: {name: shop, path: /bin/nothing, link: /usr/bin/shop}}
    - {<<: *converges, community.general.alternatives: {name: shop, path: /bin/true, link: /usr/bin/shop, state: present}}
    - <<: *converges
      alternatives: {name: shop, path: /bin/false, priority: 10, subcommands: [{name: till, link: /usr/bin/till, path: /bin/ls}]}
    - shell: test "$(readlink /etc/alternatives/shop /etc/alternatives/till | xargs)" = '/bin/false /bin/ls'
    - {<<: *converges, alternatives: {name: shop, path: /bin/true, priority: 60, state: auto}}
    - {<<: *changes_nothing, alternatives: {name: shop, path: /bin/true}}
    - {<<: *converges, alternatives: {name: shop, path: /bin/true, state: absent}}
    - shell: test "$(readlink /etc/alternatives/shop)" = /bin/false

    - shell: printf '# de_DE ISO-8859-1\n# de_DE.UTF-8 UTF-8\n' >/etc/locale.gen; rm -f /usr/lib/locale/locale-archive
    - {<<: *converges, community.general.locale_gen: {name: [de_DE, fr_FR@euro]}}
    - shell: printf 'de_DE ISO-8859-1\n# de_DE.UTF-8 UTF-8\nfr_FR@euro ISO-8859-15\n' | diff - /etc/locale.gen
    - {<<: *changes_nothing, locale_gen: {name: C.UTF-8}}
    - {<<: *converges, locale_gen: {name: [de_DE, fr_FR@euro], state: absent}}
    - shell: printf '# de_DE ISO-8859-1\n# de_DE.UTF-8 UTF-8\n# fr_FR@euro ISO-8859-15\n' | diff - /etc/locale.gen
    - {<<: *fails, vars: {says: xx_XX}, locale_gen: {name: xx_XX}}

    - shell: echo Etc/UTC >/etc/timezone
    - {<<: *converges, community.general.timezone: {name: Asia/Tokyo}}
    - shell: test "$(date +%Z) $(cat /etc/timezone) $(readlink /etc/localtime)" = 'JST Asia/Tokyo /usr/share/zoneinfo/Asia/Tokyo'
    - {<<: *fails, vars: {says: not available}, timezone: {name: Asia/Nowhere}}
    - {<<: *converges, hostname: {name: till.shop.test, use: alpine}}
    - shell: test "$(hostname) $(cat /etc/hostname) {{ ansible_facts.hostname }}" = 'till.shop.test till.shop.test till'
    - shell: mkdir -p /etc/sysconfig; printf 'NETWORKING=yes\nHOSTNAME=old\n' >/etc/sysconfig/network
    - {<<: *converges, hostname: {name: till, use: redhat}}
    - shell: printf 'NETWORKING=yes\nHOSTNAME=till\n' | cmp - /etc/sysconfig/network
    - {<<: *converges, hostname: {name: node1}}
    - shell: test "$(hostname) $(cat /etc/hostname)" = 'node1 node1'
