//! `setup`.

use super::Scenario;

#[test]
fn facts_agree_with_the_hosts_own_tools() {
    let mut scenario = Scenario::new();
    scenario.shell("mkdir '/srv/a b'; mount -t tmpfs -o size=1m server:/share '/srv/a b'").task("setup: {}");
    for (fact, command) in [
        ("hostname", "hostname -s"),
        ("kernel", "uname -r"),
        ("user_id", "whoami"),
        ("env.HOME", "echo $HOME"),
        ("userspace_bits", "getconf LONG_BIT"),
        ("processor_nproc", "nproc"),
        ("processor_vcpus", "getconf _NPROCESSORS_ONLN"),
        ("memtotal_mb", "awk '/^MemTotal/ {print int($2 / 1024)}' /proc/meminfo"),
        ("interfaces | sort | join(' ')", "LC_ALL=C ls /sys/class/net | xargs"),
        ("devices | sort | join(' ')", "LC_ALL=C ls /sys/block | xargs"),
        ("lo.ipv4.netmask", "echo 255.0.0.0"),
        ("default_ipv4.gateway | default('')", "ip -4 route show default | awk 'NR == 1 && $2 == \"via\" {print $3}'"),
        ("mounts | selectattr('mount', '==', '/srv/a b') | map(attribute='size_total') | first", "echo 1048576"),
    ] {
        let wanted = scenario.fleet.shell(1, command);
        scenario.holds(&format!("(ansible_facts.{fact}) | string == '{}'", wanted.trim()));
    }
    scenario
        .push("command: 'date -d @{{ ansible_facts.date_time.epoch }} +%F,%T,%A,%W,%z', register: date")
        .holds("['date', 'time', 'weekday', 'weeknumber', 'tz_offset'] | map('extract', ansible_facts.date_time) | join(',') == date.stdout")
        .run();
}

#[test]
fn each_family_has_its_names_and_versions() {
    let families = [
        (
            "ID=debian VERSION_ID=12 VERSION_CODENAME=bookworm",
            "echo 12.4 >debian_version",
            "Debian|Debian|12.4|12|bookworm",
        ),
        ("ID=ubuntu VERSION_ID=24.04 VERSION_CODENAME=noble", "", "Debian|Ubuntu|24.04|24|noble"),
        (
            "ID=rhel VERSION_ID=9.4",
            "echo 'Red Hat Enterprise Linux release 9.4 (Plow)' >redhat-release",
            "RedHat|RedHat|9.4|9|Plow",
        ),
        (
            "ID=centos VERSION_ID=7",
            "echo 'CentOS Linux release 7.9.2009 (Core)' >redhat-release",
            "RedHat|CentOS|7.9|7|Core",
        ),
        (
            "",
            "rm os-release /usr/lib/os-release; echo 'CentOS release 6.10 (Final)' >redhat-release",
            "RedHat|CentOS|6.10|6|Final",
        ),
        ("ID=fedora VERSION_ID=41", "", "RedHat|Fedora|41|41|"),
        ("ID=amzn VERSION_ID=2023", "", "RedHat|Amazon|2023|2023|NA"),
        ("ID=alpine VERSION_ID=3.20.1", "", "Alpine|Alpine|3.20.1|3|NA"),
        ("ID=sles VERSION_ID=15.5", "", "Suse|SLES|15.5|15|5"),
        ("ID=arch", "", "Archlinux|Archlinux|NA|NA|NA"),
        ("ID=homebrew ID_LIKE=debian VERSION_ID=1", "", "Debian|Homebrew|1|1|NA"),
    ];
    let mut scenario = Scenario::new();
    for (release, more, wanted) in families {
        scenario
            .shell(&format!("cd /etc; rm -f os-release redhat-release; printf '%s\\n' {release} >os-release\n{more}"))
            .task("setup: {gather_subset: ['!all', '!min', distribution]}")
            .holds(&format!(
                "['os_family', 'distribution', 'distribution_version', 'distribution_major_version', 'distribution_release'] \
                 | map('extract', ansible_facts) | join('|') == '{wanted}'"
            ));
    }
    scenario
        .shell("touch /usr/bin/dnf5; ln -sf dnf5 /usr/bin/dnf; echo ID=fedora >/etc/os-release")
        .task("setup: {filter: pkg_mgr}")
        .holds("last.ansible_facts == {'ansible_pkg_mgr': 'dnf5'}")
        .run();
}

#[test]
fn interfaces_have_the_features_that_ethtool_reports() {
    let ethtool = r#"#!/bin/sh
case $1 in
  -k) printf 'Features for %s:\ntx-checksumming: on\n\ttx-checksum-ipv4: off [fixed]\n' "$2" ;;
  -T) printf 'Capabilities:\n\tsoftware-receive (SOF_TIMESTAMPING_RX_SOFTWARE)\nPTP Hardware Clock: 2\n' ;;
esac"#;
    let mut scenario = Scenario::new();
    scenario.project.write("files/ethtool", ethtool);
    scenario
        .task("copy: {src: ethtool, dest: /usr/bin/ethtool, mode: '755'}")
        .task("setup: {gather_subset: ['!all', network]}")
        .holds("ansible_lo.features == {'tx_checksumming': 'on', 'tx_checksum_ipv4': 'off [fixed]'}")
        .holds("ansible_lo.timestamping == ['rx_software'] and ansible_lo.phc_index == 2")
        .run();
}

#[test]
fn a_host_needs_no_python() {
    Scenario::new()
        .shell("rm -f /usr/bin/python* /usr/local/bin/python*")
        .task("setup: {}")
        .holds("ansible_facts.system == 'Linux' and ansible_facts.python is undefined")
        .run();
}

#[test]
fn the_first_module_discovers_the_hosts_python() {
    let found = |path: &str| format!("last.ansible_facts.discovered_interpreter_python == '{path}'");
    let mut scenario = Scenario::on(playbox_tests::Fleet::up(2));
    scenario.project.write("hosts", scenario.fleet.inventory().replace("ansible_python_interpreter=", "unused="));
    scenario.fleet.shell(1, "ln -s /usr/bin/python3 /usr/local/bin/python3.14");
    scenario
        .task("setup: {gather_subset: min}")
        .holds(&found("/usr/local/bin/python3.14"))
        .holds("discovered_interpreter_python == ansible_facts.discovered_interpreter_python == ansible_python.executable")
        .task("ping: {}")
        .holds("last.ansible_facts is undefined")
        .push("meta: clear_facts")
        .task("raw: mv /usr/local/bin/python3.14 /usr/bin/python3.14")
        .task("ping: {}, delegate_to: node2")
        .holds("last.ansible_facts is undefined and ansible_facts == hostvars.node2.ansible_facts == {}")
        .task("setup: {filter: ansible_python}, vars: {ansible_python_interpreter: /bin/python3}")
        .holds("last.ansible_facts | list == ['ansible_python'] and ansible_python.executable == '/bin/python3'")
        .task("ping: {}")
        .holds(&found("/usr/bin/python3.14"))
        .task("ping: {}, delegate_to: node2, delegate_facts: true, vars: {ansible_interpreter_python_fallback: [none, sh]}")
        .holds("hostvars.node2.ansible_facts.discovered_interpreter_python == '/usr/bin/sh'")
        .run();

    scenario.tasks.clear();
    scenario.project.write("ansible.cfg", "[defaults]\ninterpreter_python = /bin/python3\n");
    scenario
        .task("gather_facts: {gather_subset: min}")
        .holds("discovered_interpreter_python is undefined and ansible_python.executable == '/bin/python3'")
        .run();
}
