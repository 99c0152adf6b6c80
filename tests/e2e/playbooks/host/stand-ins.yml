# modprobe, selinux, seboolean, Red Hat's alternatives and a name that cannot be set.
# The files are real, and the programs are stand-ins that log their calls.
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
    - copy: {dest: "/usr/local/sbin/{{ item.key }}", mode: "0755", content: "#!/bin/sh\necho {{ item.key }} \"$@\" >>/run/calls\n{{ item.value }}"}
      loop: "{{ programs | dict2items }}"
      vars:
        programs:
          modprobe: |
            case $1 in
              --) echo "kernel/$2.ko" >"/lib/modules/$(uname -r)/modules.builtin" ;;
              -r) [ "$2" = -n ] || rm "/lib/modules/$(uname -r)/modules.builtin" ;;
            esac
          setenforce: printf %s "$1" >/sys/fs/selinux/enforce
          grubby: |
            case $2 in
              --args) echo 'args="ro selinux=0"' >/run/kernels ;;
              '') cat /run/kernels ;;
            esac
          getsebool: value=$(cat "/run/$1") && echo "$1 --> $value"
          setsebool: |
            [ "$1" != -P ] || { shift; echo "$1=$(echo "$2" | sed 's/on/1/; s/off/0/')" >/var/lib/selinux/targeted/active/booleans.local; }
            echo "$2" >"/run/$1"
          hostname: exit 1
          semanage: echo 'shop_open    (off  ,  off)  Allow shop to open'
          update-alternatives: |
            printf '%s\n' 'java - status is auto.' ' link currently points to /bin/true' '/bin/true - family new.x86_64 priority 17' \
              ' follower jar: /bin/ls' ' follower man: (null)' '/bin/false - family old.x86_64 priority 11' "Current best version is /bin/true."
    - shell: |
        set -e
        mount -t tmpfs tmpfs /sys/fs
        mkdir -p "/lib/modules/$(uname -r)" /etc/modprobe.d /etc/modules-load.d /sys/fs/selinux /etc/selinux/targeted/policy /var/lib/selinux/targeted/active
        printf 'blacklist old\r\noptions shop_bus lanes=1\r\n' >/etc/modprobe.d/shop-bus.conf
        printf '# mode\nSELINUX=enforcing\nSELINUXTYPE=mls\n' >/etc/selinux/config
        echo 'args="ro"' >/run/kernels
        echo off >/run/shop_open

    - {<<: *converges, community.general.modprobe: {name: shop-bus, params: lanes=2 fast=1, persistent: present}}
    - shell: |
        echo shop-bus | cmp - /etc/modules-load.d/shop-bus.conf && grep -x 'modprobe -- shop-bus lanes=2 fast=1' /run/calls &&
          printf '%s\r\n' 'blacklist old' '#options shop_bus lanes=1' 'options shop-bus lanes=2' 'options shop-bus fast=1' | cmp - /etc/modprobe.d/shop-bus.conf
    - {<<: *converges, modprobe: {name: shop_bus, state: absent, persistent: absent}}
    - shell: test "$(grep -hv '^#' /etc/modules-load.d/shop-bus.conf /etc/modprobe.d/shop-bus.conf | wc -l)" = 1

    - {<<: *fails, vars: {says: disabled}, seboolean: {name: shop_open, state: true}}
    - {<<: *converges, ansible.posix.selinux: {state: enforcing, policy: targeted}}
    - assert: {that: "last.results[2].reboot_required"}
    - shell: printf 1 >/sys/fs/selinux/enforce
    - {<<: *fails, vars: {says: does not exist}, selinux: {state: permissive, policy: nothing}}
    - {<<: *converges, selinux: {state: disabled, update_kernel_param: true}}
    - shell: |
        printf '# mode\nSELINUX=disabled\nSELINUXTYPE=targeted\n' | cmp - /etc/selinux/config && grep -x 0 /sys/fs/selinux/enforce && grep selinux=0 /run/kernels
    - {<<: *changes_nothing, seboolean: {name: shop_open, state: false, persistent: true}}
    - {<<: *converges, ansible.posix.seboolean: {name: shop_open, state: true}}
    - {<<: *converges, seboolean: {name: shop_open, state: true, persistent: true}}
    - {<<: *fails, vars: {says: does not exist}, seboolean: {name: nothing, state: true}}

    - {<<: *converges, hostname: {name: till}}

    - {<<: *changes_nothing, alternatives: {name: java, family: new.x86_64}}
    - {<<: *changes_nothing, alternatives: {name: java, path: /bin/true, priority: 17, subcommands: [{name: jar, link: /bin/jar, path: /bin/ls}]}}
    - alternatives: {name: java, family: old.x86_64}
    - shell: tail -n 1 /run/calls | grep -x 'update-alternatives --set java old.x86_64'
