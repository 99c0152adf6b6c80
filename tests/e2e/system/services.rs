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

const ALIASES: &str = r#"until systemctl show -p Version; do sleep 0.1; done; cd /usr/lib/systemd/system
service='[Unit]\nDefaultDependencies=no\n[Service]\nExecStart=/bin/sleep 999\n'; wanted='[Install]\nWantedBy=multi-user.target\n'
printf "$service${wanted}Alias=old.service" >new.service
printf "$service$wanted" | tee real.service pool@.service; printf "$service" >fixed.service
ln -s real.service vendor.service; ln -s pool@.service puddle@.service; ln -s fixed.service stuck.service
printf "$service"'[Install]\nAlso=door.socket\n' >door.service
printf '[Unit]\nDefaultDependencies=no\n[Socket]\nListenStream=/run/door\n[Install]\nWantedBy=sockets.target\nAlias=gate.socket\n' >door.socket
systemctl enable new; systemctl daemon-reload"#;

fn is(unit: &str, states: &str) -> String {
    format!("test \"$(systemctl is-enabled {unit}) $(systemctl is-active {unit})\" = '{states}'")
}

#[test]
fn an_alias_stands_for_its_unit() {
    Scenario::on(Fleet::with_systemd(1))
        .shell(ALIASES)
        .changes_nothing("service: {name: old, enabled: true}")
        .changes_nothing("systemd: {name: old.service, enabled: true}, environment: {SYSTEMD_OFFLINE: 1}")
        .converges("service: {name: old, enabled: true, state: started}")
        .holds("last.name == 'old' and last.status.Id == 'new.service'")
        .changes("service: {name: old, enabled: false, state: stopped}")
        .shell(&is("new", "disabled inactive"))
        .converges("service: {name: vendor, enabled: true, state: started}")
        .shell(&is("real", "enabled active"))
        .converges("systemd: {name: vendor, enabled: false, state: stopped}")
        .shell(&is("real", "disabled inactive"))
        .converges("systemd: {name: vendor, masked: true}")
        .converges("systemd: {name: vendor, masked: false, enabled: true}")
        .changes_nothing("systemd: {name: stuck, enabled: true}")
        .changes_nothing("systemd: {name: stuck, enabled: false}")
        .converges("systemd: {name: puddle@blue, enabled: true, state: started}")
        .shell(&is("pool@blue", "enabled active"))
        .changes_nothing("systemd: {name: pool@, enabled: true}")
        .converges("systemd: {name: puddle@blue, enabled: false}")
        .converges("systemd: {name: door, enabled: true}")
        .converges("systemd: {name: gate.socket, enabled: true, state: started}")
        .converges("systemd: {name: door, enabled: false}")
        .shell(&is("door.socket", "disabled active"))
        .run();
}

#[test]
fn systemds_own_options_reach_it() {
    Scenario::on(Fleet::with_systemd(1))
        .shell(ALIASES)
        .shell(r"printf '[Unit]\nDefaultDependencies=no\n[Service]\nType=oneshot\nExecStart=/bin/sleep 999\n' >/etc/systemd/system/slow.service
            cp /usr/lib/systemd/system/real.service /usr/lib/systemd/user
            printf '#!/bin/sh\necho $* >>/tmp/calls; exec /bin/systemctl $*\n' >/usr/local/bin/systemctl; chmod +x /usr/local/bin/systemctl")
        .changes_nothing("systemd: {daemon_reexec: true}")
        .shell("grep -x daemon-reexec /tmp/calls; until systemctl show -p Version; do sleep 0.1; done")
        .converges("service: {name: slow, state: started, no_block: true, use: systemd}")
        .fails("systemd: {name: old, masked: true}", "already exists")
        .converges("systemd: {name: old, masked: true, force: true}")
        .converges("systemd: {name: real, enabled: true, scope: global}")
        .shell("test -L /etc/systemd/user/multi-user.target.wants/real.service")
        .shell(&format!(
            "{SCRIPT}\nmkdir -p /etc/runlevels/boot\n\
             printf '#!/bin/sh\\ntouch /etc/runlevels/$3/$2\\n' >/usr/local/bin/rc-update; chmod +x /usr/local/bin/rc-update"
        ))
        .converges("service: {name: queue, enabled: true, use: openrc, runlevel: boot}")
        .changes("service: {name: queue, state: started, use: sysvinit, no_block: true}")
        .holds("'no_block' in last.warnings[0]")
        .fails("service: {name: queue, state: started, use: sysvinit, scope: user}", "need systemd")
        .run();
}
