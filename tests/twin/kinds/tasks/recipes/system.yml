# Modules for accounts, packages and services. What a task makes is named after its place.
user:
  weight: 6
  states: [missing, missing, folder]
  exact: [name, uid, home, skeleton]
  never: [generate_ssh_key, local, hidden]
  priors:
    nobody: ""
    user: &user |
      echo '<name>:x:<id>:<id>:Old:<here>/target:/bin/sh' >>/etc/passwd; echo '<name>:*:20000:0:99999:7:::' >>/etc/shadow
      echo '<name>:x:<id>:' >>/etc/group; echo '<name>:!::' >>/etc/gshadow
    member: |
      echo '<name>:x:<id>:4000::<here>/target:/bin/sh' >>/etc/passwd; echo '<name>:!hash:20000:1:90:7:3:21000:' >>/etc/shadow
      echo '<name>-a:x:<id>:<name>' >>/etc/group; echo '<name>-a:!::<name>' >>/etc/gshadow
  start: [name uid home, name uid home, name uid home groups, name uid home password, name state=absent, name state=absent remove=true]
  values:
    name: [<name>]
    uid: [<id>, <id>, <id>, 1<id>]
    home: [<here>/target, <here>/target, <here>/home, <here>/new/home]
    group: [other, "4000", <name>, unknown-group]
    groups: [[<name>-a], [<name>-b], [<name>-a, <name>-b], "<name>-b, <name>-b", [unknown-group]]
    comment: [Old, Ünï Code, "a,b,,", "a:b"]
    shell: [/bin/sh, /bin/bash, /no/shell]
    skeleton: [<here>/tree]
    umask: ["077", "027"]
    password: ["!", "*", "$6$salt$0123456789", hash]
    expires: [-1, 0, 1814400000, 1900000000.5]
    password_expire_min: [0, 1, 5]
    password_expire_max: [90, 99999, -1]
    password_expire_warn: [7, 14]
    password_expire_account_disable: [3, -1]

group:
  weight: 2
  exact: [name, gid]
  never: [local]
  priors: {nobody: "", user: *user, group: "echo '<name>:x:<id>:other' >>/etc/group; echo '<name>:!::other' >>/etc/gshadow"}
  start: [name gid, name gid, name state=absent]
  values: {name: [<name>], gid: [<id>, <id>, 1<id>], gid_min: [5000], gid_max: [6000]}

openssh_keypair:
  weight: 0.7
  states: [missing, missing, missing, dangling]
  exact: [path, type, backend]
  never: [size, passphrase, private_key_format]
  priors: {nothing: "", key: "rm -f target; ssh-keygen -q -t ed25519 -N '' -C old -f target"}
  start: [path type backend=opensshbin]
  values: {path: [<here>/target, <here>/target, <here>/new/target], type: [ed25519, ed25519, ecdsa], comment: [old, new one]}

alternatives:
  exact: [name, link, path]
  priors:
    nothing: ""
    registered: |
      touch a b
      update-alternatives --quiet --install <here>/link <name> <here>/a 10
      update-alternatives --quiet --install <here>/link <name> <here>/b 20
  start: [name path link, name path link priority, name path]
  values:
    name: [<name>]
    path: [<here>/a, <here>/b, <here>/source]
    link: [<here>/link, <here>/link, <here>/other-link]
    priority: [10, 30]
    subcommands: [[{name: <name>-sub, link: <here>/sub-link, path: <here>/source}]]

.packages: &packages
  package: true
  exact: [name, deb]
  priors: {package: "", installed: dpkg -i /srv/shared/packages/<name>_1.deb, newest: dpkg -i /srv/shared/packages/<name>_2.deb}

apt:
  <<: *packages
  weight: 0.6
  never: [upgrade, autoremove, autoclean, clean, update_cache, auto_install_module_deps]
  start: [name, name state, name state=absent, deb]
  values:
    name: [<name>, <name>, [<name>], <name>=1, <name>=2, <name>>=2, <name>-none]
    deb: [/srv/shared/packages/<name>_1.deb, /srv/shared/packages/<name>_2.deb]
    state: [present, latest, absent]
    dpkg_options: [force-confnew]
    policy_rc_d: [101]

package:
  <<: *packages
  weight: 0.15
  exact: [name, use]
  start: [name state]
  values: {name: [<name>, [<name>]], state: [present, latest, absent], use: [apt, auto]}

dpkg_selections:
  <<: *packages
  weight: 0.3
  start: [name selection]
  values: {name: [<name>]}

debconf:
  weight: 0.4
  exact: [name, question]
  priors: {nothing: "", answered: "echo '<name> <name>/q string a' | debconf-set-selections"}
  start: [name, name question vtype value, name question vtype value]
  values: {name: [<name>], question: [<name>/q], value: [a, "true", true, [b, a], a b], vtype: [string, boolean, select, multiselect]}

apt_repository:
  weight: 0.4
  exact: [repo, filename, update_cache]
  priors:
    nothing: ""
    listed: echo 'deb [trusted=yes] file:<here> ./' >/etc/apt/sources.list.d/<name>.list
    commented: echo '# deb [trusted=yes] file:<here> ./' >/etc/apt/sources.list.d/<name>.list
  start: [repo update_cache=false, repo update_cache=false filename]
  values:
    repo: ["deb [trusted=yes] file:<here> ./", "deb  [trusted=yes]  file:<here>  ./ # why", "deb-src file:<here> a main", "file:<here>"]
    filename: [<name>, <name>-other]
    mode: ["0600", "0644"]

apt_key:
  weight: 0.3
  exact: [file, keyring, id, url]
  start: [file keyring, url keyring, id keyring state=absent]
  priors: {nothing: "", keyring: cp /usr/share/keyrings/debian-archive-bookworm-stable.gpg ring.gpg}
  values:
    file: [/usr/share/keyrings/debian-archive-bookworm-stable.gpg, <here>/source]
    url: [<url>/status/404]
    keyring: [<here>/ring.gpg]
    id: [F8D2585B8783D481, "0x8783d481", "00000000"]

deb822_repository:
  weight: 1.5
  exact: [name, uris, enabled, signed_by]
  never: [install_python_debian]
  priors: {nothing: "", listed: "printf 'Enabled: no\\nTypes: deb\\n' >/etc/apt/sources.list.d/<name>.sources"}
  start: [name uris suites components enabled=false, name state=absent]
  values:
    name: [<name>, <name>, <name> Two_words]
    uris: [["file:<here>"], ["file:<here>/a", "file:<here>/b"]]
    suites: [[stable], [a, b]]
    components: [[main], [main, contrib]]
    architectures: [[amd64, i386]]
    signed_by: [<here>/source]
    date_max_future: [10]
    inrelease_path: [a/b]
    languages: [[en]]
    targets: [[Contents]]
    mode: ["0600"]

yum_repository:
  weight: 2.5
  exact: [reposdir, name, file]
  priors:
    nothing: ""
    listed: printf '[app]\nbaseurl = file:///a\nname = App\n\n' >app.repo
    two: printf '[app]\nbaseurl = file:///a\nname = App\n\n[other]\nenabled = 0\n\n' >app.repo
  start: [name reposdir description baseurl, name reposdir description baseurl, name reposdir description metalink, name reposdir state=absent]
  values:
    name: [app, app, other]
    file: [app, else]
    reposdir: [<here>, <here>, <here>, <here>/nothing]
    description: [App, ü $releasever]
    baseurl: ["file:///a", ["file:///a", "file:///b"]]
    metalink: ["file:///m"]
    gpgkey: [["file:///k", "file:///l"]]
    exclude: [[a, b*]]
    includepkgs: [[a, b]]
    priority: [1, "99"]
    cost: [500]
    proxy: [_none_]
    metadata_expire: [6h]

.units: &units
  systemd: true
  exact: [name]
  never: [daemon_reexec, daemon_reload, scope, no_block]
  priors:
    nothing: ""
    unit: /srv/shared/unit <name>
    enabled: /srv/shared/unit <name>; systemctl enable -q --no-reload <name>
    running: /srv/shared/unit <name>; systemctl start <name>
  values: {name: [<name>, <name>.service]}

systemd_service:
  <<: *units
  weight: 0.7
  start: [name state, name enabled, name state enabled, name masked]

service:
  <<: *units
  weight: 0.3
  start: [name state, name enabled]
