//! `mount_facts`.

use super::Scenario;

const MOUNTS: &str = r"mkdir '/mnt/a b' /mnt/c; mount -t tmpfs -o size=1m one '/mnt/a b'
mount -t tmpfs two /mnt/c; mount -t ramfs three /mnt/c
printf '# note\nbroken\nUUID=abc /mnt/x ext4 defaults 0 2 # why\n/dev/full /mnt/c xfs ro\n' >/etc/fstab
ln -s /etc/fstab /srv/table; mkdir -p /dev/disk/by-uuid; ln -s ../../full /dev/disk/by-uuid/f00d
printf '#!/bin/sh\nsleep 99\n' >/srv/slow; chmod +x /srv/slow";

#[test]
fn each_source_is_read_once_and_the_first_line_wins() {
    let all = |key: &str| format!("ansible_facts.aggregate_mounts | map(attribute='{key}') | list");
    Scenario::new()
        .shell(MOUNTS)
        .changes_nothing("mount_facts: {}, check_mode: true")
        .holds("ansible_facts.mount_points['/mnt/c'].device == 'two' and ansible_facts.aggregate_mounts == []")
        .holds("'/mnt/c in /etc/mtab' in last.warnings[0] and ansible_facts.mount_points['/mnt/a b'].size_total == 1048576")
        .holds(
            "ansible_facts.mount_points['/mnt/x'] == dict(device='UUID=abc', mount='/mnt/x', fstype='ext4', options='defaults', \
             dump=0, passno=2, uuid='abc', ansible_context=dict(source='/etc/fstab', source_data='UUID=abc /mnt/x ext4 defaults 0 2 # why'))",
        )
        .push("set_fact: {unlimited: \"{{ ansible_facts.mount_points['/mnt/a b'] }}\"}")
        .task("mount_facts: {devices: o?e, timeout: 60}")
        .holds("ansible_facts.mount_points == {'/mnt/a b': unlimited}")
        .task("mount_facts: {sources: [/srv/table, static, /nonesuch, dynamic], fstypes: [xfs, ram*], include_aggregate_mounts: true}")
        .holds(&format!("{} == ['/srv/table', '/etc/mtab'] and {} == ['f00d', none]", all("ansible_context.source"), all("uuid")))
        .task("mount_facts: {sources: mount, devices: [one]}")
        .holds("ansible_facts.mount_points['/mnt/a b'].options == unlimited.options")
        .fails("mount_facts: {sources: mount, mount_binary: /srv/slow, timeout: 0.1}", "timed out after 0.1 seconds")
        .task("mount_facts: {sources: mount, mount_binary: /srv/slow, timeout: 0.1, on_timeout: warn}")
        .holds("'timed out' in last.warnings[0] and ansible_facts.mount_points == {}")
        .task("mount_facts: {sources: mount, mount_binary: /srv/slow, timeout: 0.1, on_timeout: ignore}")
        .holds("last.warnings is undefined")
        .fails("mount_facts: {sources: mount, mount_binary: 'false'}", "Failed to execute")
        .fails("mount_facts: {sources: ['']}", "empty string")
        .fails("mount_facts: {timeout: 0}", "positive number")
        .run();
}
