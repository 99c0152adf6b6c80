//! `apk` and the facts of Alpine and Arch, with stand-ins for programs that Debian does not package.

use super::Scenario;

/// It knows `shop`, which needs `shop-lib`, the provider of `cart`, and keeps what is installed as files in `/srv/installed`.
const STAND_INS: &str = r#"mkdir /srv/installed /etc/apk; : >/etc/apk/world
cat >/usr/local/bin/apk <<'END'
#!/bin/sh
echo "$*" >>/srv/calls; cd /srv/installed
act=; [ "$1" = --simulate ] && act=: && shift
[ "$1" = --no-cache ] && shift
for name; do :; done
case $* in
  'info -v') ls | sed 's/$/-1.2-r3/' ;;
  'info --installed -- cart') ls shop-lib ;;
  'info --installed -- '*) ls "$name" ;;
  'add '*) case $name in shop) all='shop-lib shop' ;; shop-lib) all=shop-lib ;; *) echo 'ERROR: unable to select packages' >&2; exit 1 ;; esac
    for one in $all; do [ -e $one ] || { echo "(1/2) Installing $one (1.2-r3)"; $act touch $one; }; done
    $act sed -i "/^$name\$/d" /etc/apk/world; $act eval 'echo $name >>/etc/apk/world' ;;
  'del --purge -- shop') echo '(1/1) Purging shop (1.2-r3)'; $act rm shop ;;
esac
END
printf '#!/bin/sh\nprintf "Name            : zlib\\nVersion         : 1:1.3-2\\nArchitecture    : x86_64\\nProvides        : libz.so=1-64\\n\\n"' >/usr/local/bin/pacman
chmod +x /usr/local/bin/apk /usr/local/bin/pacman"#;

#[test]
fn packages_are_added_to_the_world_and_removed() {
    Scenario::new()
        .shell(STAND_INS)
        .changes("apk: {name: shop}, check_mode: true")
        .holds("last.packages == ['shop-lib', 'shop']")
        .converges("community.general.apk: {name: shop, update_cache: true, no_cache: true}")
        .shell("grep -x -- '--no-cache update' /srv/calls")
        .converges("apk: {name: shop-lib}")
        .changes_nothing("apk: {name: shop, state: latest}")
        .changes_nothing("apk: {upgrade: true}")
        .fails("apk: {name: nonesuch}", "unable to select packages")
        .changes_nothing("apk: {name: cart, state: absent}")
        .changes("apk: {name: shop, world: /dev/null}, check_mode: true")
        .task("apk: {upgrade: true, available: true, repository: [/srv/a]}")
        .shell("grep -x -e '--repositories-file /dev/null --repository /srv/a upgrade --available' /srv/calls")
        .fails("apk: {name: shop-lib, state: absent}", "other packages need them")
        .converges("package: {name: shop, state: absent, use: apk}")
        .task("package_facts: {manager: [apk, pacman], strategy: all}")
        .holds("ansible_facts.packages['shop-lib'] == [dict(name='shop-lib', version='1.2', release='r3', source='apk')]")
        .holds("ansible_facts.packages.zlib[0].version == '1:1.3-2' and ansible_facts.packages.zlib[0].provides == ['libz.so']")
        .run();
}
