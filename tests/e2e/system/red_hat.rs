//! `dnf`, `yum_repository` and `rpm_key`, with the real dnf and rpm, and a repository that the test builds.

use super::Scenario;
use super::debian::with_keys;

const REPOSITORY: &str = r#"mkdir -p /srv/www/rpm /etc/yum.repos.d /etc/dnf; cd /srv/www/rpm
build() {
  printf 'Name: %s\nVersion: %s\nRelease: 1\nSummary: A test\nLicense: MIT\nBuildArch: noarch\n%b\n%%description\n%%files\n' "$@" >/tmp/spec
  rpmbuild -bb -D "_rpmdir $PWD" -D '_rpmfilename %%{NAME}-%%{VERSION}.rpm' -D '__spec_clean_template /bin/true' /tmp/spec
}
build shop 1.9 ''; build shop 1.10 ''; build shop-web 1 'Requires: shop-lib'; build shop-lib 1 'Provides: cart'
echo '<comps><group><id>front</id><name>Front Office</name><packagelist><packagereq>shop-web</packagereq></packagelist></group></comps>' >/tmp/comps.xml
createrepo_c -g /tmp/comps.xml .
printf '[main]\nbest=1\nplugins=0\n' >/etc/dnf/dnf.conf"#;

fn with_repository(mut scenario: Scenario) -> Scenario {
    scenario
        .shell(REPOSITORY)
        .changes("yum_repository: {name: shop, description: Shop, baseurl: 'file:///srv/www/rpm', gpgcheck: false}");
    scenario
}

#[test]
fn versions_follow_rpm_order() {
    with_repository(Scenario::new())
        .converges("dnf: {name: shop-1.9}")
        .changes_nothing("dnf: {name: [shop, shop.noarch, 'shop >= 1.8', 'shop-1.*', 'shop-0:1.9-1']}")
        .changes_nothing("dnf: {name: '*', state: latest, exclude: shop}")
        .changes("dnf: {name: shop, state: latest}, check_mode: true")
        .holds("last.results == ['Installed: shop-1.10-1.noarch', 'Removed: shop-1.9-1.noarch']")
        .changes("yum: {name: shop, state: latest}")
        .holds("last.results == ['Installed: shop-1.10-1.noarch', 'Removed: shop-1.9-1.noarch']")
        .changes_nothing("dnf: {name: shop, state: latest}")
        .changes_nothing("dnf: {name: shop-1.9}")
        .changes_nothing("dnf: {name: /srv/www/rpm/shop-1.9.rpm, disable_gpg_check: true}")
        .converges("dnf: {name: shop-1.9, allow_downgrade: true}")
        .converges("dnf: {name: 'shop >= 1.10'}")
        .fails("dnf: {name: nonesuch}", "Failed to install some of the specified packages")
        .holds("last.failures == ['No package nonesuch available.']")
        .changes_nothing("dnf: {name: nonesuch, state: absent}")
        .holds("last.results == ['No match for argument: nonesuch']")
        .fails("dnf: {name: --version}", "cannot begin with")
        .task("dnf: {list: shop}")
        .holds("last.results | selectattr('yumstate', 'eq', 'installed') | map(attribute='nevra') | list == ['0:shop-1.10-1.noarch']")
        .task("package_facts: {manager: rpm}")
        .holds("ansible_facts.packages.shop == [dict(name='shop', version='1.10', release='1', epoch=none, arch='noarch', source='rpm')]")
        .run();
}

#[test]
fn packages_come_and_go_with_their_dependencies() {
    with_repository(Scenario::new())
        .changes_nothing("dnf: {name: shop-web, state: latest, update_only: true, update_cache: true}")
        .converges("package: {name: shop-web, use: dnf}")
        .changes_nothing("dnf: {name: cart}")
        .converges("dnf: {name: 'shop-w*', state: absent}")
        .converges("dnf: {autoremove: true}")
        .converges("dnf: {name: '@Front Office'}")
        .converges("dnf: {name: '@front', state: absent}")
        .changes("dnf: {name: shop, download_only: true, download_dir: /srv/kept}")
        .shell("test -e /srv/kept/shop-1.10.rpm; ! rpm -q shop shop-web")
        .run();
}

#[test]
fn package_files_need_a_trusted_signature() {
    let install = "dnf: {name: '{{ site }}/rpm/shop-1.9.rpm'}";
    with_repository(with_keys())
        .shell("rpmsign -D '_gpg_name shop@' -D '__gpg /usr/bin/gpg' --addsign /srv/www/rpm/shop-1.9.rpm")
        .fails(install, "GPG")
        .fails("rpm_key: {key: /srv/www/other.asc, fingerprint: '{{ id }}'}", "does not match")
        .converges("rpm_key: {key: '{{ site }}/shop.asc', fingerprint: '{{ id }}'}")
        .converges(install)
        .changes_nothing("rpm_key: {key: '{{ id[-8:] }}'}")
        .converges("rpm_key: {key: /srv/www/other.asc}")
        .converges("rpm_key: {key: '{{ id }}', state: absent}")
        .converges("rpm_key: {key: /srv/www/other.asc, state: absent}")
        .fails("rpm_key: {key: /etc/passwd}", "Not a public key")
        .run();
}

#[test]
fn other_sections_are_left_as_they_are() {
    let repository = |more: &str| format!("yum_repository: {{file: m, {more}}}");
    let others = r"# caf\351\r\n[z]\r\nname=Z\r\nBaseURL: x\r\n  y\r\n";
    Scenario::new()
        .shell(&format!("mkdir -p /etc/yum.repos.d; printf '{others}' >/etc/yum.repos.d/m.repo"))
        .changes_nothing(&repository("name: z, description: Z, baseurl: [x, y]"))
        .converges(&repository("name: a, description: A, baseurl: [p, q], exclude: [r, s], enabled: false, priority: 3"))
        .converges(&repository("name: a, description: A, baseurl: [p, q], exclude: [r, s], validate_certs: true"))
        .shell(&format!(
            r"printf '{others}\r\n[a]\r\nbaseurl = p\r\n\tq\r\nexclude = r s\r\nname = A\r\nsslverify = 1\r\n\r\n' | cmp - /etc/yum.repos.d/m.repo"
        ))
        .fails(&repository("name: b, baseurl: x"), "description")
        .converges(&repository("name: a, state: absent"))
        .converges(&repository("name: z, state: absent"))
        .shell("test ! -e /etc/yum.repos.d/m.repo")
        .run();
}

/// Adds packages to the repository, and an advisory about `shop-1.10`.
fn with_more(packages: &str) -> Scenario {
    let mut scenario = Scenario::new();
    let (start, _) = REPOSITORY.split_once("build shop 1.9").unwrap();
    scenario.shell(&format!(
        r#"{start}{packages}
        createrepo_c .
        echo '<updates><update type="security"><id>S-1</id><pkglist><collection><package name="shop" version="1.10" release="1" epoch="0" arch="noarch"><filename>shop-1.10.rpm</filename></package></collection></pkglist></update></updates>' >/tmp/updateinfo.xml
        modifyrepo_c /tmp/updateinfo.xml repodata
        printf '[main]\nbest=1\nplugins=0\n' >/etc/dnf/dnf.conf
        printf '[shop]\nname=Shop\nbaseurl=file:///srv/www/rpm\ngpgcheck=0\n' >/etc/yum.repos.d/shop.repo"#
    ));
    scenario
}

#[test]
fn a_provider_stands_for_a_name_that_no_package_has() {
    with_more(
        r"build curl 1 ''; build curl-minimal 1 'Provides: curl = 1-1\nConflicts: curl'
        build lib 1 'Provides: cart = 2, cart(web)'; build lib 2 'Provides: cart = 3'
        build old 1 ''; build new 1 'Provides: old = 2\nObsoletes: old < 2'
        rpm -i curl-minimal-1.rpm lib-1.rpm new-1.rpm",
    )
    .changes_nothing("dnf: {name: [curl, old], state: absent}")
    .changes_nothing("dnf: {name: curl, state: latest, update_only: true}")
    .fails("dnf: {name: curl}", "conflicts")
    .converges("dnf: {name: curl, allowerasing: true}")
    .changes_nothing("dnf: {name: [cart, 'cart >= 1', 'cart(web)', old]}")
    .changes("dnf: {name: cart, state: latest}")
    .converges("dnf: {name: cart, state: absent}")
    .shell("test \"$(rpm -qa | sort | xargs)\" = 'curl-1-1.noarch new-1-1.noarch'")
    .run();
}

#[test]
fn dnfs_options_take_effect() {
    let predicts = |more: &str| format!("dnf: {{{more}}}, check_mode: true");
    with_more(
        r"build shop 1.9 ''; build shop 1.10 ''; build till 1 'Recommends: paper'; build paper 1 ''
        build till 2 'Requires: nonesuch'; rpm -i shop-1.9.rpm",
    )
    .fails(&predicts("name: paper, cacheonly: true"), "no cache")
    .changes_nothing("dnf: {name: shop, state: latest, bugfix: true}")
    .changes(&predicts("name: shop, state: latest, security: true, use_backend: dnf4"))
    .fails(&predicts("name: till"), "nothing provides")
    .changes(&predicts("name: till, nobest: true"))
    .holds("last.results | length == 2")
    .changes(&predicts("name: [till, nonesuch], best: false, install_weak_deps: false, skip_broken: true"))
    .holds("last.results == ['Installed: till-1-1.noarch']")
    .changes(&predicts("name: paper, disablerepo: ['*', epel], enablerepo: 'remi,sh*'"))
    .fails(&predicts("name: paper, disablerepo: shop"), "no enabled repositories")
    .shell(r"printf '[main]\nplugins=0\nreposdir=/none\nexclude=paper\n[own]\nenabled=0\ngpgcheck=0\nbaseurl=file:///srv/www/$releasever\n' >/srv/dnf.conf")
    .fails(&predicts("name: paper, conf_file: /srv/dnf.conf, enablerepo: own, releasever: rpm"), "paper")
    .changes("dnf: {name: paper, conf_file: /srv/dnf.conf, enablerepo: own, releasever: rpm, disable_excludes: all, installroot: /srv/root}")
    .shell("rpm --root /srv/root -q paper; test -z \"$(rpm -qa paper)\"")
    .run();
}

/// Refuses what dnf 5 refuses, finds rpm locked once, and leaves the work to dnf 4.
const FIFTH: &str = r#"cat >/usr/local/bin/dnf5 <<'END'
#!/bin/bash
echo "$*" >>/tmp/calls
case " $* " in
  *' --version '*) exec echo dnf5 version 5.2 ;;
  *' --downloaddir'* | *' install '*' --destdir'* | *' upgrade '*' --skip-broken '*) echo 'Unknown argument' >&2; exit 2 ;;
  *' --skip-unavailable '*) ;;
  *' --security '*) echo 'No match for argument in selected advisories' >&2; exit 1 ;;
esac
if rm /tmp/locked 2>/dev/null; then echo 'Failed to obtain rpm transaction lock.' >&2; exit 1; fi
words=("${@/--setopt=destdir/--destdir}")
exec /usr/bin/dnf "${words[@]/--skip-unavailable/--noplugins}"
END
chmod +x /usr/local/bin/dnf5; ln -s dnf5 /usr/local/bin/dnf"#;

#[test]
fn the_fifth_dnf_gets_the_options_that_it_knows() {
    with_more("build shop 1.9 ''; build shop 1.10 ''; build paper 1 ''; rpm -i shop-1.9.rpm")
        .shell(FIFTH)
        .changes("dnf: {name: paper, download_only: true, download_dir: /srv/kept}")
        .shell("test -e /srv/kept/paper-1.rpm; touch /tmp/locked")
        .fails("dnf5: {name: paper, lock_timeout: 0}", "transaction lock")
        .shell("touch /tmp/locked")
        .changes("dnf: {name: shop, state: latest, security: true, skip_broken: true, sslverify: false, enable_plugin: a, disable_plugin: b}")
        .shell("grep -e '--disableplugin=b --enableplugin=a .*--setopt=sslverify=0' /tmp/calls")
        .run();
}
