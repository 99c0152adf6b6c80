# Twenty tasks whose modules have no component, and some of which need a compiled library, for `bench/python`.
- hosts: fleet
  gather_facts: false
  tasks:
    - community.crypto.openssl_privatekey: {path: /srv/one.key, type: Ed25519}
    - community.crypto.openssl_publickey: {path: /srv/one.pub, privatekey_path: /srv/one.key}
    - community.crypto.openssl_csr: {path: /srv/one.csr, privatekey_path: /srv/one.key, common_name: one.example}
    - community.crypto.openssl_csr_info: {path: /srv/one.csr}
    - community.general.git_config: {name: alias.one, value: status, scope: global}
    - community.general.git_config: {name: one.colour, value: auto, scope: global}
    - community.general.git_config_info: {name: alias.one, scope: global}
    - community.general.kernel_blacklist: {name: one_soft, blacklist_file: /srv/blacklist.conf}
    - community.general.kernel_blacklist: {name: one_hard, blacklist_file: /srv/blacklist.conf}
    - community.general.dpkg_divert: {path: /srv/one.conf}
    - community.crypto.openssl_privatekey: {path: /srv/two.key, type: Ed25519}
    - community.crypto.openssl_publickey: {path: /srv/two.pub, privatekey_path: /srv/two.key}
    - community.crypto.openssl_csr: {path: /srv/two.csr, privatekey_path: /srv/two.key, common_name: two.example}
    - community.crypto.openssl_csr_info: {path: /srv/two.csr}
    - community.general.git_config: {name: alias.two, value: status, scope: global}
    - community.general.git_config: {name: two.colour, value: auto, scope: global}
    - community.general.git_config_info: {name: alias.two, scope: global}
    - community.general.kernel_blacklist: {name: two_soft, blacklist_file: /srv/blacklist.conf}
    - community.general.kernel_blacklist: {name: two_hard, blacklist_file: /srv/blacklist.conf}
    - community.general.dpkg_divert: {path: /srv/two.conf}
