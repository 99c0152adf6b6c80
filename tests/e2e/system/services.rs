//! Services, under a real systemd and with real init scripts.

use playbox_tests::Fleet;

use super::Scenario;

const SCRIPT: &str = r#"cat >/etc/init.d/queue <<'END'
#!/bin/sh
### BEGIN INIT INFO
# Provides: queue
# Required-Start:
# Required-Stop:
# Default-Start: 2 3 4 5
# Default-Stop: 0 1 6
### END INIT INFO
case $1 in
  start) touch /run/queue; echo "$*" >>/tmp/calls ;;
  stop) rm /run/queue; echo "$*" >>/tmp/calls ;;
  status) test -e /run/queue && echo running || exit 3 ;;
esac
END
chmod +x /etc/init.d/queue"#;

#[test]
fn systemd_units_start_stop_and_hide() {
    Scenario::on(Fleet::with_systemd(1))
        .shell(r"until systemctl show -p Version; do sleep 0.1; done; cd /usr/lib/systemd/system
            printf '[Service]\nExecStart=/bin/sleep 999\n' >fixed.service
            printf 'ExecReload=/bin/touch /tmp/reloaded\n[Install]\nWantedBy=multi-user.target\n' | cat fixed.service - | tee shop.service shop@.service")
        .changes_nothing("systemd: {daemon_reload: true}")
        .converges("service: {name: shop, state: started, enabled: true}")
        .holds("last.status.ActiveState == 'active' and last.state == 'started' and last.enabled")
        .changes("systemd_service: {name: shop, state: reloaded}")
        .shell("test -e /tmp/reloaded; systemctl is-enabled shop")
        .task("service_facts: {}")
        .holds("ansible_facts.services['shop.service'] == {'name': 'shop.service', 'state': 'running', 'status': 'enabled', 'source': 'systemd'}")
        .holds("ansible_facts.services['fixed.service'].status == 'static'")
        .converges("systemd: {name: shop, state: stopped, enabled: false}")
        .converges("service: {name: shop, masked: true}")
        .fails("service: {name: shop, state: started}", "masked")
        .converges("systemd: {name: shop, masked: false, enabled: true}")
        .converges("systemd: {name: shop@blue, state: started, enabled: true}")
        .changes_nothing("systemd: {name: fixed, enabled: false}")
        .fails("service: {name: missing, state: stopped}", "Could not find the requested service missing")
        .fails("systemd: {name: --all, state: stopped}", "Could not find the requested service --all")
        .shell(SCRIPT)
        .converges("service: {name: queue, enabled: true}")
        .run();
}

#[test]
fn init_scripts_are_used_where_there_is_no_systemd() {
    Scenario::new()
        .shell(&format!("rm -f /usr/bin/systemctl /sbin/init\n{SCRIPT}"))
        .converges("service: {name: queue, state: started, enabled: true, arguments: fast}")
        .changes("sysvinit: {name: queue, state: restarted, sleep: 0}")
        .converges("sysvinit: {name: queue, enabled: false, runlevels: [3]}")
        .shell("ls /etc/rc2.d/S*queue /etc/rc3.d/K*queue; test \"$(xargs </tmp/calls)\" = 'start fast stop start'")
        .task("service_facts: {}")
        .holds("ansible_facts.services.queue == {'name': 'queue', 'state': 'running', 'source': 'sysv'}")
        .converges("service: {name: queue, state: stopped, enabled: false}")
        .changes_nothing("sysvinit: {name: queue, state: started, pattern: sbin/sshd}")
        .fails("sysvinit: {name: ../../bin/true, state: started}", "cannot be the name")
        .run();
}
