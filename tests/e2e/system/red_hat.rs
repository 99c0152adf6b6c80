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
        .holds("'Installed: shop-1.10-1.noarch' in last.results")
        .changes("yum: {name: shop, state: latest}")
        .holds("last.results == ['Installed: shop-1.10-1.noarch', 'Removed: shop-1.9-1.noarch']")
        .changes_nothing("dnf: {name: shop, state: latest}")
        .changes_nothing("dnf: {name: shop-1.9}")
        .changes_nothing("dnf: {name: /srv/www/rpm/shop-1.9.rpm, disable_gpg_check: true}")
        .converges("dnf: {name: shop-1.9, allow_downgrade: true}")
        .converges("dnf: {name: 'shop >= 1.10'}")
        .fails("dnf: {name: nonesuch}", "Failed to install some of the specified packages")
        .holds("last.failures == ['No package nonesuch available.']")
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
