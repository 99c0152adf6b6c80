//! Security modules, capabilities and SSH host keys.

use crate::host::{Facts, Host, field, object};

/// By their numbers in the kernel.
const CAPABILITIES: &str = "chown dac_override dac_read_search fowner fsetid kill setgid setuid setpcap \
    linux_immutable net_bind_service net_broadcast net_admin net_raw ipc_lock ipc_owner sys_module sys_rawio \
    sys_chroot sys_ptrace sys_pacct sys_admin sys_boot sys_nice sys_resource sys_time sys_tty_config mknod lease \
    audit_write audit_control setfcap mac_override mac_admin syslog wake_alarm block_suspend audit_read perfmon bpf \
    checkpoint_restore";

pub fn apparmor(host: &Host, facts: &mut Facts) {
    let status = if host.exists("/sys/kernel/security/apparmor") { "enabled" } else { "disabled" };
    facts.set("apparmor", object([("status", status.into())]));
}

pub fn selinux(host: &Host, facts: &mut Facts) {
    // Roles test this to learn whether SELinux can be managed, which here needs no Python.
    facts.set("selinux_python_present", true);
    let (configuration, policy) = (host.text("/etc/selinux/config"), host.number("/sys/fs/selinux/policyvers"));
    let (Some(enforce), Some(configuration)) = (host.text("/sys/fs/selinux/enforce"), configuration) else {
        return facts.set("selinux", object([("status", "disabled".into())]));
    };
    let setting = |key| field(configuration, key, '=').unwrap_or("unknown");
    let selinux = object([
        ("status", "enabled".into()),
        ("policyvers", policy.into()),
        ("config_mode", setting("SELINUX").into()),
        ("mode", if enforce == "1" { "enforcing" } else { "permissive" }.into()),
        ("type", setting("SELINUXTYPE").into()),
    ]);
    facts.set("selinux", selinux);
}

pub fn fips(host: &Host, facts: &mut Facts) {
    facts.set("fips", host.text("/proc/sys/crypto/fips_enabled") == Some("1"));
}

/// A process with every capability is reported as not restricted, and lists none.
pub fn capabilities(host: &Host, facts: &mut Facts) {
    let effective = field(host.text_or_empty("/proc/self/status"), "CapEff", ':');
    let last = host.number("/proc/sys/kernel/cap_last_cap");
    let (Some(mask), Some(last)) = (effective.and_then(|digits| u64::from_str_radix(digits, 16).ok()), last) else {
        facts.set("system_capabilities_enforced", "N/A");
        return facts.set("system_capabilities", "N/A");
    };
    let restricted = i64::from(mask.trailing_ones()) <= last;
    let held = CAPABILITIES.split(' ').enumerate().filter(|(number, _)| restricted && mask >> number & 1 == 1);
    facts.set("system_capabilities_enforced", if restricted { "True" } else { "False" });
    facts.set("system_capabilities", held.map(|(_, name)| format!("cap_{name}")).collect::<Vec<_>>());
}

pub fn host_keys(host: &Host, facts: &mut Facts) {
    for algorithm in ["dsa", "rsa", "ecdsa", "ed25519"] {
        let mut words = host.text_or_empty(&format!("/etc/ssh/ssh_host_{algorithm}_key.pub")).split_whitespace();
        if let (Some(kind), Some(key)) = (words.next(), words.next()) {
            facts.set(&format!("ssh_host_key_{algorithm}_public"), key);
            facts.set(&format!("ssh_host_key_{algorithm}_public_keytype"), kind);
        }
    }
}
