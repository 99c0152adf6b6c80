# Odd files and unfit values. `url` serves the key.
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
    - shell: |
        set -e
        for file in /etc/fstab /etc/security/limits.conf /srv/known /srv/keys; do printf '\357\273\277# caf\351\r\n# last' >$file; done
        printf '# caf\351\r\nauth required \\\r\n  pam_env.so # why\r\n' >/etc/pam.d/shop
        echo private >/root/private
        su deploy -c 'mkdir ~/.ssh && ln -s /root/private ~/.ssh/authorized_keys'
    - {<<: *converges, mount: {path: /mnt, src: "-a\nb", fstype: tmpfs, state: present, backup: true}}
    - shell: printf '\357\273\277# caf\351\r\n# last' | cmp - {{ last.results[1].backup_file }}
    - {<<: *converges, pam_limits: {domain: shop, limit_type: hard, limit_item: core, value: 0}}
    - {<<: *converges, known_hosts: {path: /srv/known, name: ssh-gate, key: "# scanned\nssh-gate {{ key }}\nssh-gate ssh-rsa AAAA\n"}}
    - {<<: *converges, authorized_key: {user: root, path: /srv/keys, manage_dir: false, key: "{{ url }}"}}
    - {<<: *converges, pamd: {name: shop, type: auth, control: required, module_path: pam_env.so, module_arguments: debug}}
    - shell: |
        set -ex
        ends() { printf '\357\273\277# caf\351\r\n# last\r\n%b\r\n' "$2" | cmp - "$1"; }
        ends /etc/fstab '-a\\012b /mnt tmpfs defaults 0 0'
        ends /etc/security/limits.conf 'shop\thard\tcore\t0'
        ends /srv/known 'ssh-gate {{ key }}\r\nssh-gate ssh-rsa AAAA'
        ends /srv/keys '{{ key }} served'
        printf '# caf\351\r\nauth       required pam_env.so debug # why\r\n' | cmp - /etc/pam.d/shop
    - {<<: *fails, vars: {says: not followed}, authorized_key: {user: deploy, key: "{{ key }}"}}
    - {<<: *fails, vars: {says: one line}, authorized_key: {user: root, key: "{{ key }}", key_options: "no-pty\nrestrict"}}
    - {<<: *fails, vars: {says: line break}, sysctl: {name: net.a, value: "1\nnet.b=2", reload: false}}
    - {<<: *fails, vars: {says: not available}, timezone: {name: ../../../etc/passwd}}
    - {<<: *fails, vars: {says: cannot begin}, iptables: {chain: --help, policy: ACCEPT}, check_mode: true}
    - {<<: *converges, openssh_keypair: {path: /srv/locked, type: ed25519, passphrase: "-N secret", comment: -old}}
    - {<<: *converges, openssh_keypair: {path: /srv/locked, type: ed25519, passphrase: "-N secret", comment: -new}}
    - shell: ssh-keygen -P '-N secret' -yf /srv/locked | grep ' -new$' | cmp - /srv/locked.pub
    - {<<: *fails, vars: {says: Unable to read}, openssh_keypair: {path: /srv/locked, type: ed25519, passphrase: other}}
