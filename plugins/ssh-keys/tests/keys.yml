- name: known_hosts heeds wildcards and exceptions, and keeps authorities
  given: {known: "*.shop ssh-rsa AAAA\n*.shop,!till.shop ssh-rsa BBBB\n@cert-authority *.shop ssh-rsa CCCC\n"}
  task:
    known_hosts: {name: till.shop, state: absent, path: "{{ scratch }}/known"}
  files: {known: "*.shop,!till.shop ssh-rsa BBBB\n@cert-authority *.shop ssh-rsa CCCC\n"}

- name: authorized_key finds no key in a comment or between quotes
  given: {keys: "# ssh-rsa AAAA\ncommand=\"echo ssh-rsa AAAA \" ssh-rsa BBBB\n"}
  task:
    authorized_key: {user: root, key: ssh-rsa AAAA, state: absent, path: "{{ scratch }}/keys"}
  changed: false

- name: openssh_keypair keeps a key that it cannot read
  given: {key: "damaged\n"}
  task:
    openssh_keypair: {path: "{{ scratch }}/key", type: ed25519}
  fails: Unable to read
  files: {key: "damaged\n", key.pub: null}

- name: authorized_key keeps a key's other lines when its last is right
  given: {keys: "from=\"a\" ssh-rsa AAAA\nfrom=\"b\" ssh-rsa AAAA\n"}
  task:
    authorized_key: {user: root, key: ssh-rsa AAAA, key_options: from="b", path: "{{ scratch }}/keys"}
  changed: false

- name: authorized_key describes a file that it is given
  task:
    authorized_key: {user: root, key: ssh-rsa AAAA, state: absent, path: "{{ scratch }}/keys"}
  given: {keys: "ssh-rsa BBBB\n"}
  changed: false
  assert: ["result.state == 'file' and result.size == 13"]

- name: openssh_keypair names the key that it removes
  given: {key: "private\n", key.pub: "ssh-rsa AAAA old\n"}
  task:
    openssh_keypair: {path: "{{ scratch }}/key", state: absent}
  assert: ["result.public_key == 'ssh-rsa AAAA'", "again.public_key == ''"]

- name: authorized_key does not take a blank key for a wish to have none
  given: {keys: "ssh-rsa BBBB\n"}
  task:
    authorized_key: {user: root, key: " ", exclusive: true, path: "{{ scratch }}/keys"}
  fails: invalid key
  files: {keys: "ssh-rsa BBBB\n"}

- name: openssh_keypair describes the old key in check mode, and ends a line with no comment in a space
  setup:
    - command: ssh-keygen -q -t ed25519 -N '' -C old -f {{ scratch }}/key
  task:
    openssh_keypair: {path: "{{ scratch }}/key", type: ecdsa}
  assert: [check.comment == 'old', check.public_key.startswith('ssh-ed25519'), result.comment == '']
  verify:
    - command: grep '= $' {{ scratch }}/key.pub

- name: authorized_key names the file that it followed a link to
  given: {real: "ssh-rsa BBBB\n"}
  setup:
    - command: ln -s real {{ scratch }}/keys
  task:
    authorized_key: {user: root, key: ssh-rsa AAAA, state: absent, path: "{{ scratch }}/keys", follow: true}
  changed: false
  assert: [result.keyfile | basename == 'real']

- name: authorized_key names the file that a link to nothing leads to
  setup:
    - command: ln -s real {{ scratch }}/keys
  task:
    authorized_key: {user: root, key: ssh-rsa AAAA, state: absent, path: "{{ scratch }}/keys", follow: true}
  changed: false
  assert: [result.keyfile | basename == 'real']

- name: known_hosts gives the server as `host` too
  task:
    known_hosts: {host: alpha, key: alpha ssh-rsa AAAA, path: "{{ scratch }}/known"}
  assert: [result.host == 'alpha', result.name == 'alpha']

- name: known_hosts removes nothing for a key of spaces
  given: {known: "alpha ssh-rsa AAAA\n"}
  task:
    known_hosts: {name: alpha, key: " ", state: absent, path: "{{ scratch }}/known"}
  fails: does not match

- name: a symbolic mode leaves a new private key private
  task:
    openssh_keypair: {path: "{{ scratch }}/key", type: ed25519, mode: u+x}
  verify:
    - shell: test "$(stat -c %a {{ scratch }}/key {{ scratch }}/key.pub | xargs)" = "700 744"
