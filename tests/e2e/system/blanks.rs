//! Arguments that are null or empty, as a role's variables often leave them.

use super::Scenario;

#[test]
fn an_empty_argument_is_left_out_or_refused() {
    Scenario::new()
        .shell(
            r"git init -b main /srv/origin; git -C /srv/origin -c user.name=a -c user.email=a@example.org commit --allow-empty -m 1
            echo 'auth required a.so x' >/etc/pam.d/shop; printf '#!/bin/sh\ntest $1 = start\n' >/etc/init.d/idle; chmod +x /etc/init.d/idle
            echo '{}' | tee /planted.fact ~/planted.fact",
        )
        .converges("git: {repo: /srv/origin, dest: /srv/shop, refspec: '', reference: '', archive: '', separate_git_dir: ''}")
        .fails("git: {repo: /srv/origin, dest: /srv/shop, version: ''}", "`version` cannot be empty")
        .converges("mount: {path: /x, src: a, fstype: b, state: present, fstab: /srv/fstab, dump: null, passno: '', opts: null}")
        .converges("pamd: {name: shop, type: auth, control: required, module_path: a.so, new_control: '', module_arguments: y}")
        .shell("grep -x 'a /x b defaults 0 0' /srv/fstab; grep 'required a.so y$' /etc/pam.d/shop")
        .changes("sysvinit: {name: idle, state: started, pattern: ''}")
        .changes_nothing("systemd: {name: '', daemon_reload: true}, check_mode: true")
        .changes_nothing("apt: {deb: ''}")
        .fails("dnf: {name: shop, installroot: ''}", "`installroot` cannot be empty")
        .task("setup: {fact_path: null, filter: ansible_local}")
        .holds("last.ansible_facts.ansible_local == {}")
        .run();
}
