//! `wait_for`.

use super::Scenario;

#[test]
fn it_waits_for_files_and_ports() {
    let mut scenario = Scenario::new();
    let ssh = format!("host: {}, port: {}", scenario.fleet.address(1), scenario.fleet.port());
    // The fleet holds its port on this address too, but nobody connects to it.
    let idle = format!("host: 127.0.0.1, port: {}", scenario.fleet.port());
    let closed = format!("host: {}, port: {}", scenario.fleet.address(2), scenario.fleet.port());
    scenario
        .shell("(sleep 1; echo 'ready on 8080' >/tmp/log; ln -s /tmp/log /srv/log) >/dev/null 2>&1 &")
        .changes_nothing(r"wait_for: {path: /srv/log, search_regex: '^(\w+) on (?P<port>\d+)$'}")
        .holds("last.match_groups == ['ready', '8080'] and last.match_groupdict == {'port': '8080'}")
        .fails(
            "wait_for: {path: /srv/log, state: absent, timeout: 0}",
            "Timeout when waiting for /srv/log to be absent",
        )
        .changes_nothing(&format!("wait_for: {{{ssh}, search_regex: OpenSSH}}"))
        .fails(&format!("wait_for: {{{ssh}, state: stopped, timeout: 0, msg: still up}}"), "still up")
        .fails(&format!("wait_for: {{{ssh}, state: drained, timeout: 0}}"), "to drain")
        .changes_nothing(&format!("wait_for: {{{ssh}, state: drained, exclude_hosts: [localhost]}}"))
        .changes_nothing(&format!("wait_for: {{{idle}, state: drained}}"))
        .changes_nothing(&format!("wait_for: {{{closed}, state: stopped}}"))
        .fails(&format!("wait_for: {{{closed}, timeout: 0}}"), "Timeout when waiting for")
        .run();
}
