//! The collectors, and which of them a `gather_subset` asks for.

use playbox_sdk::{Result, fail};

use crate::host::{Facts, Host};
use crate::{devices, distribution, hardware, local, managers, network, platform, security, virtualization};

pub struct Collector {
    /// Its name, then the facts that also select it.
    names: &'static str,
    /// Collectors that come with this one, even if they were left out.
    brings: &'static [&'static str],
    minimal: bool,
    pub collect: fn(&Host, &mut Facts),
}

const fn minimal(names: &'static str, collect: fn(&Host, &mut Facts)) -> Collector {
    Collector { names, brings: &[], minimal: true, collect }
}

const fn extra(names: &'static str, collect: fn(&Host, &mut Facts)) -> Collector {
    Collector { minimal: false, ..minimal(names, collect) }
}

const HARDWARE: &str = "hardware processor processor_cores processor_count mounts devices";

static COLLECTORS: &[Collector] = &[
    minimal("platform system kernel kernel_version machine python_version architecture machine_id", platform::platform),
    minimal(
        "distribution distribution_version distribution_release distribution_major_version os_family",
        distribution::collect,
    ),
    minimal("lsb", distribution::lsb),
    minimal(
        "user user_id user_uid user_gid user_gecos user_dir user_shell real_user_id effective_user_id effective_group_ids",
        platform::user,
    ),
    minimal("env", platform::environment),
    minimal("date_time", platform::date_time),
    minimal("cmdline", platform::command_line),
    minimal("python", platform::python),
    minimal("dns", network::dns),
    minimal("local", local::collect),
    minimal("apparmor", security::apparmor),
    minimal("selinux", security::selinux),
    minimal("fips", security::fips),
    minimal("caps system_capabilities system_capabilities_enforced", security::capabilities),
    minimal(
        "ssh_pub_keys ssh_host_pub_keys ssh_host_key_dsa_public ssh_host_key_rsa_public ssh_host_key_ecdsa_public \
         ssh_host_key_ed25519_public",
        security::host_keys,
    ),
    Collector { brings: &["distribution"], ..minimal("pkg_mgr", managers::packages) },
    Collector { brings: &["platform", "distribution"], ..minimal("service_mgr", managers::services) },
    Collector { brings: &["platform"], ..extra(HARDWARE, hardware::collect) },
    extra(HARDWARE, devices::collect),
    extra(HARDWARE, devices::volumes),
    Collector {
        brings: &["platform", "distribution"],
        ..extra("network interfaces default_ipv4 default_ipv6 all_ipv4_addresses all_ipv6_addresses", network::collect)
    },
    extra(
        "virtual virtualization_type virtualization_role virtualization_tech_guest virtualization_tech_host",
        virtualization::collect,
    ),
    extra("chroot is_chroot", virtualization::chroot),
    extra("loadavg", hardware::load),
    extra("iscsi", devices::iscsi),
    extra("nvme", devices::nvme),
    extra("fibre_channel_wwn", devices::fibre_channel),
    extra("systemd", managers::systemd),
    extra("facter", local::facter),
    extra("ohai", local::ohai),
];

impl Collector {
    fn name(&self) -> &'static str {
        self.names.split(' ').next().unwrap_or_default()
    }

    fn answers_to(&self, name: &str) -> bool {
        self.names.split(' ').any(|own| own == name)
    }
}

/// As in Ansible, the starting point is `min`, so that `!hardware` alone gathers no more than
/// that, and a collector that is asked for by name beats its own exclusion.
pub fn select(subsets: &[String]) -> Result<Vec<&'static Collector>> {
    let asked = |name: &str| subsets.iter().any(|subset| subset == name);
    let excluded = |name: &str| subsets.iter().any(|subset| subset.strip_prefix('!') == Some(name));
    for subset in subsets.iter().filter(|subset| !subset.starts_with('!')) {
        if subset != "all" && subset != "min" && !COLLECTORS.iter().any(|collector| collector.answers_to(subset)) {
            let mut names: Vec<&str> = COLLECTORS.iter().map(Collector::name).collect();
            names.dedup();
            fail!(parameter: "gather_subset", "Bad subset '{subset}'. The subsets are: all, min, {}", names.join(", "));
        }
    }
    let everything = (subsets.is_empty() || asked("all")) && !excluded("all");
    let wanted = |collector: &Collector| {
        let implied = if collector.minimal { !excluded("min") } else { everything };
        (implied && !excluded(collector.name())) || subsets.iter().any(|subset| collector.answers_to(subset))
    };
    let brought: Vec<&str> = COLLECTORS
        .iter()
        .filter(|collector| wanted(collector))
        .flat_map(|collector| collector.brings)
        .copied()
        .collect();
    Ok(COLLECTORS.iter().filter(|collector| wanted(collector) || brought.contains(&collector.name())).collect())
}
