//! Debian's sources, keys, selections and answers, with the real apt, dpkg and debconf.

use super::Scenario;

/// Makes two keys, `/srv/www/{shop,other}.{asc,gpg}`, with their fingerprints in `/srv/www/*.id`.
const KEYS: &str = "mkdir -p /srv/www/pks; cd /srv/www
for name in shop other; do
  gpg --batch --passphrase '' --quick-generate-key $name@example.org rsa2048
  gpg --export $name@ >$name.gpg; gpg --armor --export $name@ >$name.asc
  gpg --with-colons --list-keys $name@ | awk -F: '/^fpr/ { print $10; exit }' >$name.id
done
cat shop.asc other.asc >pks/lookup";

const REPOSITORY: &str = "cd /srv/www; : >Packages
printf 'Date: %s\\nSHA256:\\n %s 0 Packages\\n' \"$(date -Ru)\" $(sha256sum Packages | cut -c-64) | gpg -u shop@ --clearsign >InRelease
rm -rf /etc/apt/sources.list.d/* /etc/apt/apt.conf.d/* /etc/apt/trusted.gpg* /var/lib/apt/lists/*; : >/etc/apt/sources.list
echo 'Dir::State::status \"/dev/null\";' >/etc/apt/apt.conf.d/quick";

/// A host that serves `/srv/www` at `site`, with the fingerprint of shop's key in `id`.
pub fn with_keys() -> Scenario {
    let mut scenario = Scenario::new();
    let address = format!("{}:{}", scenario.fleet.address(2), scenario.fleet.port());
    scenario
        .shell(KEYS)
        .shell(&format!("busybox httpd -p {address} -h /srv/www"))
        .task("command: cat /srv/www/shop.id")
        .push(&format!("set_fact: {{site: 'http://{address}', id: '{{{{ last.stdout }}}}'}}"));
    scenario
}

#[test]
fn a_source_is_only_kept_if_apt_trusts_it() {
    let source = "apt_repository: {repo: 'deb {{ site }} ./', filename: shop, update_cache_retries: 1}";
    with_keys()
        .shell(REPOSITORY)
        .fails(source, "Failed to update apt cache")
        .shell("test ! -e /etc/apt/sources.list.d/shop.list; mkdir /etc/apt/trusted.gpg.d")
        .converges("apt_key: {url: '{{ site }}/shop.asc'}")
        .holds("last.fp == id[-16:] and last.before == [last.fp]")
        .converges(source)
        .converges("apt_key: {file: /srv/www/other.gpg}")
        .changes_nothing("apt_key: {id: '0x{{ id[-8:] }}', url: '{{ site }}/missing'}")
        .holds("last.id == '0x' ~ id[-8:] and id[-8:] in last.before")
        .converges("apt_key: {id: '{{ id }}', state: absent}")
        .shell("apt-key list >/tmp/keys; grep other@ /tmp/keys; ! grep shop@ /tmp/keys")
        .fails("apt_key: {id: '{{ id }}', file: /srv/www/other.asc}", "")
        .fails("apt_key: {data: nonsense}", "")
        .converges("apt_key: {id: '{{ id }}', keyserver: '{{ site }}', keyring: /etc/apt/trusted.gpg.d/shop.asc}")
        .shell("apt-get update; gpg --show-keys /etc/apt/trusted.gpg.d/shop.asc >/tmp/keys; ! grep other@ /tmp/keys")
        .converges("apt_key: {id: '{{ id }}', state: absent}")
        .converges("apt_key: {file: /srv/www/shop.asc, keyring: /srv/ring.gpg}")
        .converges("apt_key: {id: '{{ id }}', keyring: /srv/ring.gpg, state: absent}")
        .shell("test -e /srv/ring.gpg; test ! -s /srv/ring.gpg")
        .converges("apt_repository: {repo: 'deb {{ site }} ./', state: absent}")
        .converges("deb822_repository: {name: The Shop, uris: '{{ site }}', suites: ./, signed_by: '{{ site }}/shop.asc'}")
        .holds("last.key_filename == '/etc/apt/keyrings/The-Shop.asc'")
        .shell("apt-get update")
        .task("command: cat /srv/www/shop.asc")
        .push("set_fact: {armor: '{{ last.stdout }}'}")
        .converges("deb822_repository: {name: The Shop, uris: '{{ site }}', suites: ./, signed_by: '{{ armor }}', by_hash: false}")
        .shell("rm -r /var/lib/apt/lists/*; apt-get update")
        .converges("deb822_repository: {name: The Shop, state: absent}")
        .shell("test ! -e /etc/apt/keyrings/The-Shop.asc; test -z \"$(ls /etc/apt/sources.list.d)\"")
        .run();
}

#[test]
fn sources_are_edited_in_place() {
    let source =
        |line: &str, state: &str| format!("apt_repository: {{repo: '{line}', state: {state}, update_cache: false}}");
    Scenario::new()
        .shell(r"printf '# caf\351\r\n# deb http://a b c # why\r\ndeb  http://a b d\r\n' >/etc/apt/sources.list")
        .changes_nothing(&source("deb http://a b d", "present"))
        .converges(&source("deb http://a b c", "present"))
        .converges(&source("deb http://a b d", "absent"))
        .shell(r"printf '# caf\351\r\ndeb http://a b c # why\r\n' | cmp - /etc/apt/sources.list")
        .changes(&source("deb [arch=amd64] https://u:p@dl.example.org:80/de-b x main", "present"))
        .holds("last.sources_added == ['/etc/apt/sources.list.d/dl_example_org_80_de_b.list']")
        .fails(&source("http://a b", "present"), "Invalid repository string")
        .shell("echo 'deb http://ppa.launchpad.net/ann/ppa/ubuntu noble main' >/etc/apt/sources.list.d/ann.list")
        .converges("apt_repository: {repo: 'ppa:ann', codename: noble, state: absent, update_cache: false}")
        .shell("echo old >/etc/apt/sources.list.d/my-shop.sources")
        .converges("deb822_repository: {name: My_Shop, uris: [http://a, http://b], suites: s, inrelease_path: x, trusted: true}")
        .holds(r#"last.repo.splitlines() == ['Inrelease-Path: x', 'X-Repolib-Name: My_Shop', 'Suites: s', 'Trusted: yes', 'Types: deb', 'URIs: http://a http://b']"#)
        .holds("last.dest == '/etc/apt/sources.list.d/my-shop.sources'")
        .run();
}

#[test]
fn selections_answers_and_facts() {
    Scenario::new()
        .converges("dpkg_selections: {name: bash, selection: hold}")
        .shell("apt-mark showhold | grep -x bash")
        .fails("dpkg_selections: {name: nonesuch, selection: hold}", "Failed to find package 'nonesuch'")
        .changes("debconf: {name: shop, question: shop/open, vtype: boolean, value: false}, diff: false")
        .holds("last.diff == {}")
        .converges("debconf: {name: shop, question: shop/open, vtype: boolean, value: true}")
        .converges("debconf: {name: shop, question: shop/days, vtype: multiselect, value: [mon, fri]}")
        .changes_nothing("debconf: {name: shop, question: shop/days, vtype: multiselect, value: [fri, mon]}")
        .converges("debconf: {name: shop, question: shop/key, vtype: password, value: 'a: b'}")
        .fails(
            r#"debconf: {name: shop, question: shop/x, vtype: string, value: "a\nshop shop/y string b"}"#,
            "line break",
        )
        .fails("debconf: {name: shop, question: shop/days, vtype: multiselect, value: [mon, 5]}", "Invalid value")
        .changes_nothing("debconf: {name: shop}")
        .holds("last.current == {'shop/open': 'true', 'shop/days': 'mon, fri', 'shop/key': '(password omitted)'}")
        .changes_nothing("package_facts: {}")
        .task(r#"command: "dpkg-query -W -f ${Version} bash""#)
        .holds("ansible_facts.packages.bash | map(attribute='version') | list == [last.stdout]")
        .holds("ansible_facts.packages.bash[0].source == 'apt' and ansible_facts.packages.bash[0].category == 'shells'")
        .shell("echo broken >/usr/local/bin/rpm; chmod +x /usr/local/bin/rpm")
        .changes_nothing("package_facts: {manager: [rpm, apt]}")
        .holds("'Failed to retrieve packages with rpm' in last.warnings[0] and 'bash' in ansible_facts.packages")
        .fails("package_facts: {manager: brew}", "Unsupported package managers")
        .run();
}
