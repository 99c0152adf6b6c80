//! Whether the machine is a container or a virtual machine, or runs any.

use crate::hardware::firmware;
use crate::host::{Facts, Host, field};

/// A firmware field, how it begins, and the hypervisor that this shows.
const FIRMWARE_SIGNS: &[(&str, &str, &str)] = &[
    ("sys_vendor", "oVirt", "oVirt"),
    ("product_family", "RHV", "RHV"),
    ("product_name", "RHEV Hypervisor", "RHEV"),
    ("product_name", "VMware", "VMware"),
    ("product_name", "OpenStack", "openstack"),
    ("bios_vendor", "Xen", "xen"),
    ("bios_vendor", "innotek GmbH", "virtualbox"),
    ("product_name", "KVM", "kvm"),
    ("product_name", "Bochs", "kvm"),
    ("product_name", "AHV", "kvm"),
    ("sys_vendor", "QEMU", "kvm"),
    ("sys_vendor", "Amazon EC2", "kvm"),
    ("sys_vendor", "DigitalOcean", "kvm"),
    ("sys_vendor", "Google", "kvm"),
    ("sys_vendor", "Hetzner", "kvm"),
    ("sys_vendor", "Scaleway", "kvm"),
    ("sys_vendor", "Nutanix", "kvm"),
    ("sys_vendor", "KubeVirt", "KubeVirt"),
    ("product_name", "Virtual Machine", "VirtualPC"),
    ("sys_vendor", "Parallels", "parallels"),
    ("sys_vendor", "OpenStack", "openstack"),
    ("bios_vendor", "BHYVE", "bhyve"),
];

/// The container technologies that show, the most telling first.
fn containers(host: &Host) -> Vec<&str> {
    let groups = host.text_or_empty("/proc/1/cgroup");
    let mut variables = host.text_or_empty("/proc/1/environ").split('\0');
    let declared = variables.find_map(|variable| variable.strip_prefix("container="));
    let signs = [
        (groups.contains("/docker/") || groups.contains("/docker-")).then_some("docker"),
        (groups.contains("/lxc/") || groups.contains("/machine.slice/machine-lxc")).then_some("lxc"),
        groups.contains("/system.slice/containerd.service").then_some("containerd"),
        declared.map(|name| ["lxc", "podman"].into_iter().find(|known| name.starts_with(known)).unwrap_or("container")),
        (host.exists("/proc/vz") & !host.exists("/proc/bc") & !host.exists("/proc/lve")).then_some("openvz"),
        host.text("/run/systemd/container"),
        host.exists("/.dockerenv").then_some("docker"),
        host.exists("/run/.containerenv").then_some("podman"),
    ];
    signs.into_iter().flatten().collect()
}

pub fn collect(host: &Host, facts: &mut Facts) {
    let (mut guest, mut hosted) = (containers(host), Vec::new());
    if !guest.is_empty() {
        guest.push("container");
    }
    match (host.exists("/proc/xen"), host.text_or_empty("/proc/xen/capabilities").contains("control_d")) {
        (_, true) => hosted.push("xen"),
        (true, false) => guest.push("xen"),
        (false, false) => {}
    }
    let shows =
        |(file, start, _): &&(&str, &str, &str)| firmware(host, file).is_some_and(|text| text.starts_with(start));
    guest.extend(FIRMWARE_SIGNS.iter().filter(shows).map(|(.., name)| *name));
    if field(host.text_or_empty("/proc/cpuinfo"), "model name", ':').is_some_and(|model| model.starts_with("QEMU")) {
        guest.push("kvm");
    }
    let modules = host.text_or_empty("/proc/modules");
    let loaded = |module: &str| modules.lines().any(|line| line.split(' ').next() == Some(module));
    guest.extend(loaded("virtio").then_some("kvm"));
    hosted.extend((host.exists("/dev/kvm") || loaded("kvm")).then_some("kvm"));
    hosted.extend(loaded("vboxdrv").then_some("virtualbox"));

    let (kind, role) = match (guest.first(), hosted.first()) {
        (Some(kind), _) => (*kind, "guest"),
        (None, Some(kind)) => (*kind, "host"),
        (None, None) => ("NA", "NA"),
    };
    facts.set("virtualization_type", kind);
    facts.set("virtualization_role", role);
    for (name, technologies) in [("virtualization_tech_guest", guest), ("virtualization_tech_host", hosted)] {
        let mut distinct = Vec::new();
        for technology in technologies {
            if let Err(position) = distinct.binary_search(&technology) {
                distinct.insert(position, technology);
            }
        }
        facts.set(name, distinct);
    }
}

/// A process in a chroot sees no mount at its root, or another one there than the first process does.
pub fn chroot(host: &Host, facts: &mut Facts) {
    let root = |path| {
        let mounts = host.text(path)?.lines().rev().map(|line| line.split(' ').skip(2).take(3).collect::<Vec<_>>());
        Some(mounts.into_iter().find(|mount| mount.get(2) == Some(&"/")))
    };
    let differs = match (root("/proc/self/mountinfo"), root("/proc/1/mountinfo")) {
        (Some(own), Some(first)) => own != first,
        (own, _) => own.flatten().is_none(),
    };
    facts.set("is_chroot", differs || playbox_sdk::env::get("debian_chroot").is_some_and(|name| !name.is_empty()));
}
