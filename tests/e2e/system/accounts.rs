//! `user` and `group`.

use super::Scenario;

const HASH: &str = "$1$pinch$0123456789abcdefghijkl";

#[test]
fn groups_come_change_and_go() {
    Scenario::new()
        .converges("group: {name: shop, gid: 3001}")
        .converges("group: {name: shop, gid: 3002}")
        .holds("last.gid == 3002")
        .fails("group: {name: twin, gid: 3002}", "already exists")
        .converges("group: {name: twin, gid: 3002, non_unique: true}")
        .converges("group: {name: ranged, gid_min: 5000, gid_max: 5000}")
        .holds("last.gid == 5000")
        .converges("group: {name: shop, state: absent}")
        .fails("group: {name: --help}", "not a valid group name")
        .run();
}

#[test]
fn a_user_gets_what_the_task_names_and_keeps_the_rest() {
    Scenario::new()
        .converges("user: {name: ada, uid: 3100, comment: Ada, shell: /bin/bash, groups: 'adm,sudo', home: /srv/a/ada}")
        .holds("[last.uid, last.groups, last.home] == [3100, 'adm,sudo', '/srv/a/ada']")
        .converges("user: {name: ada, groups: [users], append: true}")
        .converges("user: {name: ada, groups: [4, users], group: deploy}")
        .shell("test \"$(id -Gn ada)\" = 'deploy adm users'; grep -x 'ada:x:3100:4242:Ada:/srv/a/ada:/bin/bash' /etc/passwd")
        .converges("user: {name: ada, groups: ''}")
        .converges("user: {name: ada, home: /srv/b/ada, move_home: true}")
        .shell("test -f /srv/b/ada/.profile; test ! -e /srv/a/ada; rm -r /srv/b; ln -s .profile /etc/skel/link")
        .converges("user: {name: ada}")
        .shell("test \"$(stat -c %U /srv/b /srv/b/ada /srv/b/ada/.profile /srv/b/ada/link | xargs)\" = 'root ada ada ada'")
        .fails("user: {name: ada, groups: nobody-has-this}", "Group nobody-has-this does not exist")
        .converges("user: {name: ada, state: absent, remove: true}")
        .shell("test ! -e /srv/b/ada")
        .converges("user: {name: nobody, shell: /bin/false}")
        .shell("test ! -e /nonexistent")
        .converges("user: {name: adm, system: true, create_home: false}")
        .run();
}

#[test]
fn passwords_lock_and_age_without_showing() {
    let field =
        |numbers: &str, value: &str| format!("test \"$(grep ^ada: /etc/shadow | cut -d: -f{numbers})\" = '{value}'");
    Scenario::new()
        .shell(
            r#"for tool in useradd usermod chpasswd; do
            printf '#!/bin/sh\necho "$@" >>/tmp/arguments\nexec /usr/sbin/%s "$@"\n' $tool >/usr/local/sbin/$tool
            chmod +x /usr/local/sbin/$tool
        done"#,
        )
        .converges(&format!("user: {{name: ada, password: '{HASH}'}}"))
        .shell(&field("2", HASH))
        .changes_nothing("user: {name: ada, password: '*', update_password: on_create}")
        .converges("user: {name: ada, password_lock: true}")
        .shell(&field("2", &format!("!{HASH}")))
        .converges("user: {name: ada, password_lock: false}")
        .converges("user: {name: ada, expires: 1900000000, password_expire_max: 9, password_expire_account_disable: 3}")
        .shell(&field("5,7,8", "9:3:21990"))
        .converges("user: {name: ada, expires: -1}")
        .shell(&field("8", ""))
        .fails(r#"user: {name: ada, password: "x\nroot:y"}"#, "line break")
        .shell("grep ada /tmp/arguments; test -z \"$(grep pinch /tmp/arguments)\"")
        .run();
}

#[test]
fn a_key_is_made_once_and_never_through_a_planted_link() {
    Scenario::new()
        .converges("user: {name: ada, generate_ssh_key: true, ssh_key_type: ed25519, ssh_key_passphrase: open sesame}")
        .holds("last.ssh_public_key.endswith('ansible-generated on node1') and last.ssh_fingerprint.startswith('256 ')")
        .shell("cd ~ada/.ssh; ssh-keygen -y -P 'open sesame' -f id_ed25519; test $(stat -c %U%a id_ed25519) = ada600")
        .shell("su ada -c 'rm -r ~/.ssh; ln -s /etc/ssh ~/.ssh'")
        .task("user: {name: ada, generate_ssh_key: true, ssh_key_type: ed25519}, ignore_errors: true")
        .holds("last is failed")
        .shell("test ! -e /etc/ssh/id_ed25519")
        .run();
}

#[test]
fn busybox_stands_in_for_the_shadow_tools() {
    Scenario::new()
        .shell("cd /usr/sbin; rm useradd usermod userdel groupadd groupmod groupdel")
        // Debian's BusyBox is built without these, so only the calls can be checked.
        .shell(r#"printf '#!/bin/sh\necho "${0##*/} $*" >>/tmp/calls\n' | tee /usr/sbin/adduser /usr/sbin/addgroup /usr/sbin/deluser"#)
        .changes("user: {name: ada, uid: 3100, group: adm, groups: sudo, create_home: false}")
        .changes("user: {name: deploy, state: absent, remove: true}")
        .shell("test \"$(xargs </tmp/calls)\" = 'adduser -D -u 3100 -G adm -H -- ada addgroup -- ada sudo deluser --remove-home deploy'")
        .converges("user: {name: deploy, shell: /bin/ash, comment: Deployer, password_lock: true, password_expire_max: 7}")
        .shell("grep -x deploy:x:4242:4242:Deployer:/home/deploy:/bin/ash /etc/passwd; grep '^deploy:!.*:0:7:7:::' /etc/shadow")
        .converges("group: {name: deploy, gid: 4300}")
        .fails("user: {name: deploy, uid: 5000}", "Install the `shadow` package")
        .run();
}

#[test]
fn a_placeholder_is_set_where_chpasswd_takes_only_hashes() {
    Scenario::new()
        .shell(
            r#"cat >/usr/local/sbin/chpasswd <<'END'
#!/bin/sh
read -r line
case $line in *:'$'*) echo "$line" | /usr/sbin/chpasswd "$@" ;; *) echo 'chpasswd: invalid password hash' >&2; exit 1 ;; esac
END
chmod +x /usr/local/sbin/chpasswd"#,
        )
        .converges("user: {name: ada, password: '!!'}")
        .shell("grep '^ada:!!:' /etc/shadow")
        .converges(&format!("user: {{name: ada, password: '{HASH}', password_lock: true}}"))
        .shell(&format!("grep -F 'ada:!{HASH}:' /etc/shadow"))
        .converges("user: {name: ada, password: '*'}")
        .shell("grep -F 'ada:*:' /etc/shadow")
        .run();
}

#[test]
fn the_rarer_parameters_of_a_user_take_effect() {
    Scenario::new()
        .shell("mkdir /srv/skeleton; touch /srv/skeleton/welcome; sed -i /^HOME_MODE/d /etc/login.defs")
        .converges(
            "user: {name: ada, uid_min: 7000, uid_max: 7000, skeleton: /srv/skeleton, umask: '027', password_expire_min: 2, \
             password_expire_warn: 3, generate_ssh_key: true, ssh_key_type: ecdsa, ssh_key_bits: 384, ssh_key_file: .ssh/own, \
             ssh_key_comment: mine, seuser: staff_u}",
        )
        .holds("last.uid == 7000 and last.ssh_fingerprint is match('384 .* mine') and 'seuser' in last.warnings[0]")
        .shell("cd ~ada; test -e welcome -a -e .ssh/own; test $(stat -c %a .) = 750; grep '^ada:.*:2:99999:3:' /etc/shadow")
        .fails("user: {name: bob, local: true, umask: '027'}", "'umask' can not be used with 'local'")
        .shell(r#"printf '#!/bin/sh\necho "${0##*/} $*" >>/tmp/calls\n' | tee /usr/local/sbin/luseradd /usr/local/sbin/lgroupadd; chmod +x /usr/local/sbin/l*"#)
        .changes("user: {name: bob, local: true}")
        .changes("group: {name: shop, local: true}")
        .shell("test \"$(xargs </tmp/calls)\" = 'luseradd -- bob lgroupadd -- shop'")
        .run();
}
