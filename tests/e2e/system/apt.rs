//! `apt` and `package`, with the real apt and a repository that the test builds.

use super::Scenario;

const REPOSITORY: &str = r#"mkdir /srv/packages; cd /srv/packages
build() {
  mkdir -p tree/DEBIAN tree/etc
  echo "$2" >"tree/etc/$1.conf"
  echo "/etc/$1.conf" >tree/DEBIAN/conffiles
  printf 'Package: %s\nVersion: %s\nArchitecture: all\nMaintainer: Nobody <nobody@example.org>\nDescription: A test\n%b' "$@" >tree/DEBIAN/control
  printf '#!/bin/sh\n/usr/sbin/policy-rc.d; echo $? >/tmp/policy; test ! -e /tmp/break\n' >tree/DEBIAN/postinst
  chmod 755 tree/DEBIAN/postinst
  dpkg-deb -Znone --build tree "$1_$2.deb"
  rm -r tree
}
build shop 1.9 ''; build shop 1.10~rc1 ''; build shop 1.10 ''
build shop-web 1 'Depends: shop-lib\n'; build shop-lib 1 ''; build shop-mail 1 'Provides: shop-transport\n'
dpkg-scanpackages --multiversion . >Packages
rm -rf /etc/apt/sources.list.d/* /etc/apt/apt.conf.d/* /var/lib/apt/lists/* /var/lib/apt/extended_states
echo 'deb [trusted=yes] file:/srv/packages ./' >/etc/apt/sources.list
# With only dpkg itself on record, apt starts quickly.
printf 'Package: dpkg\nStatus: install ok installed\nMaintainer: Nobody\nArchitecture: %s\nVersion: 1.21\nDescription: dpkg\n' "$(dpkg --print-architecture)" >/var/lib/dpkg/status
: >/var/lib/dpkg/triggers/File; rm -f /var/lib/dpkg/diversions /var/lib/dpkg/statoverride
apt-get update"#;

fn with_repository() -> Scenario {
    let mut scenario = Scenario::new();
    scenario.shell(REPOSITORY);
    scenario
}

fn has(package: &str, version: &str) -> String {
    format!("test \"$(dpkg-query -W -f '${{db:Status-Status}} ${{Version}}' {package})\" = 'installed {version}'")
}

#[test]
fn versions_follow_debian_order() {
    with_repository()
        .converges("apt: {name: shop=1.9}")
        .changes_nothing("apt: {name: [shop, 'shop>=1.8', 'shop=1.9*']}")
        .converges("apt: {name: 'shop=1.10~*'}")
        .converges("apt: {name: 'shop>=1.10'}")
        .fails("apt: {name: shop=1.9}", "--allow-downgrades")
        .converges("apt: {name: shop=1.9, allow_downgrade: true}")
        .converges("apt: {name: shop, state: latest}, diff: true")
        .shell(&has("shop", "1.10"))
        .fails("apt: {name: shop=7}", "no available installation candidate for shop=7")
        .fails("apt: {deb: /srv/packages/shop_1.9.deb}", "A later version is already installed")
        .converges("apt: {deb: /srv/packages/shop_1.9.deb, allow_downgrade: true}")
        .converges("apt: {upgrade: yes}")
        .shell(&has("shop", "1.10"))
        .run();
}

#[test]
fn packages_come_and_go_with_their_dependencies() {
    with_repository()
        .changes_nothing("apt: {name: shop-web, only_upgrade: true}")
        .converges("package: {name: [shop-web, shop-transport], state: present}")
        .converges("apt: {name: shop-web, state: absent}")
        .converges("apt: {name: 'shop-w*', state: absent, purge: true}")
        .shell("test ! -e /etc/shop-web.conf; test -e /etc/shop-mail.conf")
        .converges("apt: {autoremove: true}")
        .converges("apt: {deb: /srv/packages/shop-web_1.deb}")
        .changes_nothing("apt: {name: shop-lib}")
        .changes("apt: {name: shop-web, state: absent, autoremove: true}")
        .shell(&has("shop-lib", "1"))
        .task("setup: {gather_subset: min}")
        .changes("package: {name: shop-web, state: absent}, module_defaults: {apt: {purge: true}}")
        .run();
}

#[test]
fn a_package_file_is_downloaded() {
    let mut scenario = with_repository();
    // No host has this address, so the fleet's port is free there.
    let server = format!("{}:{}", scenario.fleet.address(2), scenario.fleet.port());
    scenario
        .shell(&format!("busybox httpd -p {server} -h /srv/packages"))
        .converges(&format!("apt: {{deb: 'http://{server}/shop-web_1.deb'}}"))
        .shell(&has("shop-lib", "1"))
        .fails(&format!("apt: {{deb: 'http://{server}/missing.deb'}}"), "404")
        .run();
}

#[test]
fn a_name_is_never_an_option_or_a_pattern() {
    let mut scenario = with_repository();
    scenario.changes("apt: {name: shop}");
    for name in ["shop-", "sho.", "--purge", "?installed"] {
        scenario.fails(&format!("apt: {{name: '{name}'}}"), "No package");
    }
    scenario.shell(&has("shop", "1.10")).run();
}

#[test]
fn a_broken_installation_is_finished_under_the_asked_policy() {
    with_repository()
        .shell(
            "touch /tmp/break; printf '#!/bin/sh\\nexit 7\\n' >/usr/sbin/policy-rc.d; chmod +x /usr/sbin/policy-rc.d",
        )
        .fails("apt: {name: shop, policy_rc_d: 101}", "failed")
        .shell("test $(cat /tmp/policy) = 101; rm /tmp/break")
        .converges("apt: {name: shop}")
        .shell("test $(cat /tmp/policy) = 7; rm /usr/bin/apt-get /usr/bin/apt-cache /usr/bin/dpkg-query")
        .changes_nothing("apt: {name: shop}")
        .changes_nothing("apt: {name: shop-web, state: absent}")
        .run();
}

#[test]
fn the_lists_are_fetched_when_they_are_old() {
    with_repository()
        .shell("rm -f /var/lib/apt/periodic/*; touch -d '2 hours ago' /var/lib/apt/lists")
        .converges("apt: {cache_valid_time: 3600}")
        .shell("echo 'deb [trusted=yes] file:/srv/nowhere ./' >>/etc/apt/sources.list")
        .fails("apt: {update_cache: true, update_cache_retries: 1}", "Failed to update apt cache")
        .run();
}

#[test]
fn a_provider_is_not_taken_for_a_real_package() {
    let more = "build shop-lite 1 'Provides: shop\\n'\ndpkg-scanpackages";
    Scenario::new()
        .shell(&REPOSITORY.replace("dpkg-scanpackages", more))
        .changes("apt: {name: shop-lite}")
        .changes_nothing("apt: {name: shop, state: absent}")
        .converges("apt: {name: shop}")
        .shell(&has("shop", "1.10"))
        .run();
}

#[test]
fn apts_options_take_effect() {
    let more = r"build till 1 'Recommends: shop-lib\n'; build rival 1 'Conflicts: till\n'
        mkdir ../old; cp shop_1.9.deb ../old; (cd ../old; dpkg-scanpackages . >Packages
        printf 'Suite: old\nDate: %s\nSHA256:\n %s %s Packages\n' $(date -Ru | tr ' ' _) $(sha256sum <Packages | cut -c-64) $(wc -c <Packages) | tr _ ' ' >Release)
        dpkg-scanpackages";
    Scenario::new()
        .shell(&REPOSITORY.replace("dpkg-scanpackages", more))
        .shell("echo 'deb [allow-insecure=yes] copy:/srv/old ./' >/etc/apt/sources.list.d/old.list; rm /srv/packages/shop_1.9.deb
            cd /srv/packages; dpkg-scanpackages --multiversion . >Packages; apt-get update")
        .fails("apt: {name: shop, default_release: old}", "--allow-unauthenticated")
        .changes("apt: {name: shop, default_release: old, allow_unauthenticated: true}")
        .shell(&(has("shop", "1.9") + "; apt-mark hold shop; echo mine >/etc/shop.conf"))
        .fails("apt: {name: shop=1.10}", "--allow-change-held-packages")
        .changes("apt: {name: shop=1.10, allow_change_held_packages: true, dpkg_options: force-confnew}")
        .shell("test $(cat /etc/shop.conf) = 1.10")
        .changes("apt: {name: shop=1.9, force: true}")
        .changes("apt: {name: till, install_recommends: false}")
        .changes("apt: {name: shop-lib}, check_mode: true")
        .fails("apt: {name: rival, fail_on_autoremove: true}", "remove is disabled")
        .shell("cd /var/cache/apt/archives; touch gone_1_all.deb")
        .converges("apt: {autoclean: true}")
        .shell("cp /srv/packages/till_1.deb /var/cache/apt/archives/till_1_all.deb")
        .changes("apt: {clean: true}")
        .shell(
            r#"test ! -e /var/cache/apt/archives/till_1_all.deb
            /usr/bin/python3 -c 'import fcntl, time; lock = open("/var/lib/dpkg/lock-frontend", "w"); fcntl.lockf(lock, fcntl.LOCK_EX); open("/tmp/held", "w"); time.sleep(999)' >/dev/null 2>&1 &
            until test -e /tmp/held; do sleep 0.1; done"#,
        )
        .fails("apt: {name: rival, lock_timeout: 0}", "Timeout=0")
        .run();
}

fn pin(version: &str, priority: i32) -> String {
    format!(
        "printf 'Package: shop\\nPin: version {version}\\nPin-Priority: {priority}\\n' >/etc/apt/preferences.d/shop"
    )
}

#[test]
fn wildcards_and_pins_choose_the_version() {
    with_repository()
        .changes("apt: {name: shop=1.9}")
        .converges("apt: {name: 'shop=1.*'}")
        .shell(&has("shop", "1.10"))
        .shell(&pin("1.9", 1001))
        .fails("apt: {name: shop, state: latest}", "--allow-downgrades")
        .converges("apt: {name: shop, state: latest, allow_downgrade: true}")
        .shell(&has("shop", "1.9"))
        .fails("apt: {name: 'shop>=1.10'}", "no available installation candidate")
        .shell(&pin("1.10", -1))
        .fails("apt: {name: shop=1.10}", "no available installation candidate")
        .run();
}

#[test]
fn a_file_is_installed_though_a_repository_has_its_twin() {
    with_repository()
        .shell(
            "cd /srv; dpkg-deb -R packages/shop-web_1.deb own; echo 2 >own/etc/shop-web.conf; dpkg-deb -Znone -b own",
        )
        .shell("test $(wc -c </srv/own.deb) = $(wc -c </srv/packages/shop-web_1.deb)")
        .converges("apt: {deb: /srv/own.deb}")
        .shell("grep -x 2 /etc/shop-web.conf")
        .shell("test $(apt-mark showauto) = shop-lib")
        .converges("apt: {name: shop}")
        .run();
}

#[test]
fn a_file_only_removes_what_it_replaces() {
    let rival = |fields: &str| {
        format!(
            "mkdir -p /srv/rival/DEBIAN; cd /srv
printf 'Package: rival\\nVersion: 1\\nArchitecture: all\\nMaintainer: Nobody\\nDescription: A test\\n{fields}' >rival/DEBIAN/control
dpkg-deb -Znone --build rival"
        )
    };
    with_repository()
        .changes("apt: {name: shop}")
        .shell(&rival("Conflicts: shop\\n"))
        .fails("apt: {deb: /srv/rival.deb}", "Conflicts with the installed package 'shop'")
        .shell(&has("shop", "1.10"))
        .shell(&rival("Conflicts: shop\\nReplaces: shop (<< 2)\\n"))
        .converges("apt: {deb: /srv/rival.deb}")
        .run();
}

#[test]
fn package_takes_the_managers_defaults_without_facts() {
    with_repository()
        .changes("package: {name: shop-web}")
        .holds("last.diff == {}")
        .changes("package: {name: shop-web, state: absent}, module_defaults: {apt: {purge: true}}")
        .shell("test ! -e /etc/shop-web.conf")
        .run();
}

#[test]
fn an_upgrade_prefers_aptitude() {
    with_repository()
        .shell(r"printf '#!/bin/sh\necho 0 packages upgraded, 0 newly installed, 0 to remove. $*\n' >/usr/bin/aptitude")
        .shell("chmod 755 /usr/bin/aptitude")
        .changes_nothing("apt: {upgrade: safe}")
        .holds("'safe-upgrade' in last.stdout")
        .task("apt: {upgrade: safe, force_apt_get: true}, check_mode: true")
        .holds("'safe-upgrade' not in last.stdout")
        .run();
}
