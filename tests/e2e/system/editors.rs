//! What the modules that edit a system's files leave of the rest: its bytes, its comments and its links.

use super::Scenario;

/// The Latin-1 letter that `\351` is, as a module's argument.
const LETTER: &str = "{{ '6Q==' | b64decode }}";

/// Runs `task` on a file that `link` leads to, which has `before` and is to have `after`, both as `printf` takes them.
fn edits(scenario: &mut Scenario, link: &str, task: &str, [before, after]: [&str; 2]) {
    scenario
        .shell(&format!("mkdir -p $(dirname {link}); printf '{before}' >/srv/target; ln -sf /srv/target {link}"))
        .converges(task)
        .shell(&format!("test -L {link}; printf '{after}' | cmp - /srv/target; rm {link}"));
}

#[test]
fn comments_and_links_stay_byte_for_byte() {
    let mut scenario = Scenario::new();
    for (link, task, texts) in [
        (
            "/etc/fstab",
            "mount: {path: /caf\u{e9}, src: /dev/c, fstype: xfs, dump: 1, state: present}",
            [
                r"#\351\n/dev/a /caf\\303\\251 ext4 rw\t# n\351e\n/dev/b /caf\351 ext4 rw\n",
                r"#\351\n/dev/c /caf\303\251 xfs defaults 1 0\t# n\351e\n/dev/b /caf\351 ext4 rw\n",
            ],
        ),
        (
            "/etc/sysctl.conf",
            "sysctl: {name: a.b, value: 2, reload: false}",
            [r"#\351\na.b=1\nc=\351\n", r"#\351\na.b=2\nc=\351\n"],
        ),
        (
            "/etc/pam.d/shop",
            "pamd: {name: shop, type: auth, control: required, module_path: a.so, new_control: optional}",
            [
                r"#\351\nauth required a.so x=\351 \\ # one\n y #tw\351\n",
                r"#\351\nauth       optional a.so x=\351 y # one #tw\351\n",
            ],
        ),
        (
            "/etc/yum.repos.d/shop.repo",
            "yum_repository: {name: shop, description: Shop, baseurl: new}",
            [
                r"[shop] #\351\nname=Shop\n# n\351e\nbaseurl=old\n; end\n",
                r"[shop] #\351\n# n\351e\nbaseurl = new\nname = Shop\n; end\n",
            ],
        ),
        (
            "/etc/apt/sources.list.d/shop.list",
            "apt_repository: {repo: 'deb file:/a b c', update_cache: false}",
            [r"#\351\n# deb file:/a b c # n\351e\n", r"#\351\ndeb file:/a b c # n\351e\n"],
        ),
        (
            "/etc/apt/sources.list.d/shop.sources",
            "deb822_repository: {name: shop, uris: 'file:/a'}",
            ["", r"X-Repolib-Name: shop\nTypes: deb\nURIs: file:/a\n"],
        ),
        (
            "/etc/conf.d/hostname",
            "hostname: {name: till, use: openrc}",
            [r"#\351\nhostname=a\n", r#"#\351\nhostname="till"\n"#],
        ),
    ] {
        edits(&mut scenario, link, task, texts);
    }
    scenario.shell("mkdir -p /etc/modprobe.d; ln -s /dev/null /etc/modprobe.d/hidden.conf");
    let texts = [r"#\351\nshop # n\351e\n", r"#\351\n#shop # n\351e\n"];
    edits(
        &mut scenario,
        "/etc/modules-load.d/all.conf",
        "modprobe: {name: shop, state: absent, persistent: absent}",
        texts,
    );
    scenario
        .shell(r"printf '#\351\n* soft core 0 # n\351e\n' >/srv/target; cp /srv/target /srv/copy; ln -s target /srv/limits")
        .converges("pam_limits: {domain: '*', limit_type: soft, limit_item: core, value: 5, dest: /srv/limits}")
        .shell(r"cmp /srv/target /srv/copy; printf '#\351\n*\tsoft\tcore\t5\t# n\351e\n' | cmp - /srv/limits")
        .run();
}

#[test]
fn an_argument_that_is_not_utf8_arrives_as_it_is() {
    Scenario::new()
        .converges(&format!("user: {{name: ada, comment: \"Ren{LETTER}\"}}"))
        .converges(&format!("mount: {{path: \"/{LETTER}\", src: a, fstype: b, state: present, fstab: /srv/all}}"))
        .converges(&format!("sysctl: {{name: a, value: \"{LETTER}\", reload: false, sysctl_file: /srv/all}}"))
        .task("getent: {database: passwd, key: ada}")
        .holds("ansible_facts.getent_passwd.ada[3] | b64encode == 'UmVu6Q=='")
        .shell(r"printf 'a /\351 b defaults 0 0\na=\351\n' | cmp - /srv/all")
        .run();
}
