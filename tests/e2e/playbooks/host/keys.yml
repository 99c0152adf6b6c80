# authorized_key, known_hosts and openssh_keypair.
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
    - {<<: *converges, community.crypto.openssh_keypair: {path: /srv/a, type: ed25519, comment: first}}
    - {<<: *converges, openssh_keypair: {path: /srv/a, type: ed25519, comment: second one, owner: deploy}}
    - set_fact: {a: "{{ last.results[2] }}"}
    - shell: |
        set -ex
        test "$(ssh-keygen -lf /srv/a)" = '256 {{ a.fingerprint }} second one (ED25519)'
        test "$(ssh-keygen -yf /srv/a)" = "$(cat /srv/a.pub)"
        test "$(stat -c '%a %U' /srv/a /srv/a.pub | xargs)" = '600 deploy 644 deploy'
        rm /srv/a.pub
    - {<<: *converges, openssh_keypair: {path: /srv/a, type: ed25519}}
    - assert: {that: "last.results[2].fingerprint == a.fingerprint"}
    - {<<: *converges, openssh_keypair: {path: /srv/b, size: 1024}}
    - {<<: *changes_nothing, openssh_keypair: {path: /srv/b, type: ecdsa, regenerate: never}}
    - assert: {that: "last.public_key.startswith('ssh-rsa ') and last.filename == '/srv/b'"}
    - {<<: *fails, vars: {says: wrong type}, openssh_keypair: {path: /srv/b, type: ecdsa, regenerate: fail}}
    - {<<: *converges, openssh_keypair: {path: /srv/b, type: ecdsa, size: 384}}
    - set_fact: {one: "{{ a.public_key }}", two: "{{ last.results[2].public_key }}"}
    - {<<: *converges, openssh_keypair: {path: /srv/c, type: ecdsa, passphrase: open sesame, private_key_format: pkcs8}}
    - shell: grep 'BEGIN ENCRYPTED PRIVATE' /srv/c && ssh-keygen -P 'open sesame' -yf /srv/c
    - {<<: *fails, vars: {says: Unable to read}, openssh_keypair: {path: /srv/c, type: ecdsa}}
    - {<<: *converges, openssh_keypair: {path: /srv/c, type: ecdsa, regenerate: full_idempotence}}
    - {<<: *converges, openssh_keypair: {path: /srv/c, state: absent}}
    - shell: test ! -e /srv/c -a ! -e /srv/c.pub

    - {<<: *converges, ansible.posix.authorized_key: {user: deploy, key: "{{ one }} me@home"}}
    - shell: cd ~deploy; test "$(stat -c '%a %U' .ssh .ssh/* | xargs)" = '700 deploy 600 deploy' && echo '# note' >>.ssh/authorized_keys
    - {<<: *converges, authorized_key: {user: deploy, key: "file:///srv/b.pub"}}
    - {<<: *converges, authorized_key: {user: deploy, key: "{{ one }}", key_options: 'no-pty,command="echo a, b"', comment: at work}}
    - {<<: *changes_nothing, authorized_key: {user: deploy, key: 'command="echo a, b",no-pty {{ one }} at work'}}
    - shell: printf '%s\n' '# note' '{{ two }} ' 'no-pty,command="echo a, b" {{ one }} at work' | diff - ~deploy/.ssh/authorized_keys
    - {<<: *converges, authorized_key: {user: deploy, key: "{{ one }}", state: absent}}
    - {<<: *converges, authorized_key: {user: deploy, key: "# mine\n{{ one }} x\n", exclusive: true}}
    - shell: echo '{{ one }} x' | diff - ~deploy/.ssh/authorized_keys
    - {<<: *converges, authorized_key: {user: deploy, key: "{{ one }}", path: /etc/keys/deploy, manage_dir: false}}
    - shell: test "$(stat -c '%a %U' /etc/keys /etc/keys/deploy | xargs)" = '755 root 600 deploy'
    - {<<: *fails, vars: {says: invalid key}, authorized_key: {user: deploy, key: nonsense}}
    - {<<: *fails, vars: {says: Failed to lookup user}, authorized_key: {user: nobody-here, key: "{{ one }}"}}

    - {<<: *converges, known_hosts: {path: /srv/known, name: Till, key: "till,10.0.0.1 {{ one }}"}}
    - {<<: *converges, known_hosts: {path: /srv/known, name: till, key: "till {{ two }}"}}
    - {<<: *converges, known_hosts: {path: /srv/known, name: till, key: "till {{ one }}"}}
    - {<<: *converges, known_hosts: {path: /srv/known, name: a.shop, key: "@cert-authority *.shop {{ one }}"}}
    - shell: printf '%s\n' 'till {{ two }}' 'till {{ one }}' '@cert-authority *.shop {{ one }}' | diff - /srv/known
    - {<<: *converges, known_hosts: {path: /srv/known, name: "[safe]:2222", key: "[safe]:2222 {{ one }}", hash_host: true}}
    - shell: ssh-keygen -F '[safe]:2222' -f /srv/known | grep '^|1|'
    - {<<: *converges, known_hosts: {path: /srv/known, name: "[safe]:2222", state: absent}}
    - {<<: *converges, known_hosts: {path: /srv/known, name: till, key: "till {{ two }}", state: absent}}
    - shell: printf '%s\n' 'till {{ one }}' '@cert-authority *.shop {{ one }}' | diff - /srv/known
    - {<<: *fails, vars: {says: does not match}, known_hosts: {path: /srv/known, name: other, key: "till {{ one }}"}}
