//! Block devices, what is mounted from them, LVM, and storage networks.

use playbox_sdk::files::{self, Usage};
use playbox_sdk::{Map, Value, path};

use crate::host::{Facts, Host, field, list, object, put};

const LINK_KINDS: [&str; 4] = ["ids", "uuids", "labels", "masters"];

/// Another name for a device, or a device that is built on it.
struct Link {
    kind: &'static str,
    device: String,
    name: String,
}

#[derive(Default)]
struct Links(Vec<Link>);

impl Links {
    /// Each listing is a round trip, so it is only made where it can find something.
    fn find(named: bool, stacked: bool) -> Self {
        let mut links = Vec::new();
        for entry in if named { list("/dev/disk", false, 2) } else { Vec::new() } {
            let (Some((folder, name)), Some(target)) = (entry.path.split_once('/'), &entry.link_target) else {
                continue;
            };
            let kind = match folder {
                "by-id" => "ids",
                "by-uuid" => "uuids",
                "by-label" => "labels",
                _ => continue,
            };
            links.push(Link { kind, device: path::name(target).to_owned(), name: name.to_owned() });
        }
        for path in stacked.then(|| files::glob("/sys/block/*/slaves/*").ok()).flatten().unwrap_or_default() {
            let name = path.rsplit('/').nth(2).unwrap_or_default().to_owned();
            links.push(Link { kind: "masters", device: path::name(&path).to_owned(), name });
        }
        Self(links)
    }

    fn names(&self, kind: &str, device: &str) -> Vec<&str> {
        self.0.iter().filter(|link| link.kind == kind && link.device == device).map(|link| &*link.name).collect()
    }

    fn of(&self, device: &str) -> Value {
        object(LINK_KINDS.map(|kind| (kind, self.names(kind, device).into()))).into()
    }

    fn by_kind(&self, kind: &str) -> Value {
        let mut devices = Map::new();
        for link in self.0.iter().filter(|link| link.kind == kind) {
            put(&mut devices, &link.device, self.names(kind, &link.device).into());
        }
        devices.into()
    }
}

pub fn collect(host: &Host, facts: &mut Facts) {
    let names = host.text_or_empty("/proc/diskstats").lines().filter_map(|line| line.split_whitespace().nth(2));
    let names: Vec<&str> = names.collect();
    let (mounts, named) = (mounts(host), host.exists("/dev/disk"));
    let usages: Vec<Option<Usage>> = mounts.iter().map(|mount| host.usage(&mount.path)).collect();
    // Asks for all that the descriptions need, before the listings are paid for.
    describe_devices(host, &names, &Links::default());
    if host.is_waiting() {
        return;
    }
    let stacked = names.iter().any(|name| ["dm-", "md", "bcache"].iter().any(|prefix| name.starts_with(prefix)));
    let links = Links::find(named, stacked);
    facts.set("devices", describe_devices(host, &names, &links));
    facts.set("device_links", object(LINK_KINDS.map(|kind| (kind, links.by_kind(kind)))));

    let described = mounts.into_iter().zip(usages).map(|(mount, usage)| describe_mount(mount, usage, &links));
    facts.set("mounts", described.collect::<Vec<_>>());
}

/// The kernel lists each disk, and then its partitions, whose names begin with the disk's.
fn describe_devices(host: &Host, names: &[&str], links: &Links) -> Map {
    let is_partition_of = |name: &str, disk: &str| {
        let suffix = name.strip_prefix(disk).unwrap_or_default();
        let numbered = disk.ends_with(|last: char| last.is_ascii_digit());
        let number = if numbered { suffix.strip_prefix('p') } else { Some(suffix) };
        number.is_some_and(|number| number.parse::<u32>().is_ok())
    };
    let (mut devices, mut rest) = (Map::new(), names);
    while let [disk, after @ ..] = rest {
        let partitions;
        (partitions, rest) = after.split_at(after.iter().take_while(|name| is_partition_of(name, disk)).count());
        let name = disk.replace('/', "!");
        put(&mut devices, &name, describe_disk(host, &name, partitions, links).into());
    }
    devices
}

fn describe_disk(host: &Host, name: &str, partitions: &[&str], links: &Links) -> Map {
    let physical = !["loop", "ram", "zram", "dm-", "md"].iter().any(|prefix| name.starts_with(prefix));
    // Most devices are virtual, and their own folder is quicker to reach than the link to it.
    let folder = if physical { "/sys/block" } else { "/sys/devices/virtual/block" };
    let read = |file: &str| host.text(&format!("{folder}/{name}/{file}"));
    let hardware = |file: &str| physical.then(|| read(file)).flatten();
    let sector_size = read("queue/logical_block_size");
    // Holders go by their mapper names, where they have any.
    let mapper_name = |device: &str| host.text(&format!("/sys/block/{device}/dm/name"));
    if name.starts_with("dm-") {
        mapper_name(name);
    }
    let common = |device: &str, sectors: Option<&str>| {
        let sectors = sectors.and_then(|text| text.parse::<u64>().ok()).unwrap_or(0);
        let masters = links.names("masters", device).into_iter();
        let holders =
            masters.map(|master| master.starts_with("dm-").then(|| mapper_name(master)).flatten().unwrap_or(master));
        // The kernel counts in 512 bytes here, whatever the device's own sector size.
        let size = human_size(sectors.saturating_mul(512));
        object([
            ("links", links.of(device)),
            ("sectors", sectors.into()),
            ("size", size.into()),
            ("holders", holders.collect()),
        ])
    };

    let mut described = Map::new();
    for partition in partitions {
        let mut fields = common(partition, read(&format!("{partition}/size")));
        put(&mut fields, "start", read(&format!("{partition}/start")).into());
        put(&mut fields, "sectorsize", sector_size.and_then(|size| size.parse::<u32>().ok()).into());
        fields.insert("uuid".into(), links.names("uuids", partition).first().copied().into());
        put(&mut described, partition, fields.into());
    }
    let mut disk = common(name, read("size"));
    for file in ["vendor", "model", "sas_address", "sas_device_handle"] {
        disk.insert(file.into(), hardware(&format!("device/{file}")).into());
    }
    let scheduler = read("queue/scheduler").and_then(|text| Some(text.split_once('[')?.1.split_once(']')?.0));
    disk.extend(object([
        ("serial", hardware("device/serial").into()),
        ("removable", read("removable").into()),
        ("support_discard", read("queue/discard_granularity").into()),
        ("rotational", read("queue/rotational").into()),
        ("scheduler_mode", scheduler.unwrap_or_default().into()),
        ("sectorsize", sector_size.into()),
        ("partitions", described.into()),
        ("host", physical.then(|| controller(host, name)).flatten().unwrap_or_default().into()),
        ("wwn", links.names("ids", name).iter().find_map(|id| id.strip_prefix("wwn-")).into()),
        ("virtual", 1.into()),
    ]));
    disk
}

/// How `lspci` describes the last PCI device on the way to a disk.
fn controller<'a>(host: &'a Host, disk: &str) -> Option<&'a str> {
    let (path, program) = (host.target(&format!("/sys/block/{disk}")), host.program("lspci"));
    let devices = host.output(&program?, &["-D"])?;
    path?.rsplit('/').find_map(|address| devices.lines().find_map(|line| line.strip_prefix(address)?.strip_prefix(' ')))
}

fn human_size(bytes: u64) -> String {
    let power = bytes.max(1).ilog2() / 10;
    let hundredths = (u128::from(bytes) * 100 + (1 << (10 * power)) / 2) >> (10 * power);
    let (unit, hundredths) = (["Bytes", "KB", "MB", "GB", "TB", "PB", "EB"][power as usize], hundredths as u64);
    format!("{}.{:02} {unit}", hundredths / 100, hundredths % 100)
}

struct Mount {
    path: String,
    /// The kernel's name for the device.
    device: String,
    fields: Map,
}

/// What is mounted from a device or a server.
fn mounts(host: &Host) -> Vec<Mount> {
    let details = host.text_or_empty("/proc/self/mountinfo").lines().map(|line| line.split(' ').skip(3).take(2));
    let bound: Vec<&str> =
        details.filter_map(|mut words| words.next().filter(|root| *root != "/").and(words.next())).collect();
    let mut mounts = Vec::new();
    for line in host.text_or_empty("/proc/self/mounts").lines() {
        let [device, path, kind, options, dump, pass] = line.split(' ').collect::<Vec<_>>()[..] else { continue };
        if !(device.starts_with(['/', '\\']) || device.contains(":/")) || kind == "none" {
            continue;
        }
        let options = if bound.contains(&path) { format!("{options},bind") } else { options.to_owned() };
        let (device, path) = (unescape(device), unescape(path));
        let target = device.starts_with("/dev/").then(|| host.target(&device)).flatten();
        let fields = object([
            ("mount", path.as_str().into()),
            ("device", device.as_str().into()),
            ("fstype", kind.into()),
            ("options", options.into()),
            ("dump", dump.parse::<u32>().ok().into()),
            ("passno", pass.parse::<u32>().ok().into()),
        ]);
        mounts.push(Mount { path, device: path::name(target.unwrap_or_default()).to_owned(), fields });
    }
    mounts
}

fn unescape(text: &str) -> String {
    text.replace("\\040", " ").replace("\\011", "\t").replace("\\012", "\n").replace("\\134", "\\")
}

fn describe_mount(mount: Mount, usage: Option<Usage>, links: &Links) -> Map {
    let mut fields = mount.fields;
    put(&mut fields, "uuid", links.names("uuids", &mount.device).first().copied().unwrap_or("N/A").into());
    for (name, number) in usage.iter().flat_map(Usage::facts) {
        put(&mut fields, name, number.into());
    }
    fields
}

/// LVM's reports, each with the columns to ask for and the names that those after the first get.
const REPORTS: [(&str, &str, &[&str]); 3] = [
    ("vgs", "vg_name,vg_size,vg_free,lv_count,pv_count", &["size_g", "free_g", "num_lvs", "num_pvs"]),
    ("lvs", "lv_name,lv_size,vg_name", &["size_g", "vg"]),
    ("pvs", "pv_name,pv_size,pv_free,vg_name", &["size_g", "free_g", "vg"]),
];

pub fn volumes(host: &Host, facts: &mut Facts) {
    let Some(program) = host.program("lvm").filter(|_| host.identity().is_some_and(|identity| identity.uid == 0))
    else {
        return facts.set("lvm", "N/A");
    };
    let report = |(report, columns, names): (&'static str, &str, &[&str])| {
        let arguments = [report, "--noheadings", "--nosuffix", "--units", "g", "--separator", ",", "-o", columns];
        let mut rows = Map::new();
        for line in host.output(&program, &arguments).unwrap_or_default().lines().filter(|line| line.contains(',')) {
            let mut cells = line.trim().split(',');
            let (name, mut row) = (cells.next().unwrap_or_default(), Map::new());
            names.iter().zip(cells).for_each(|(name, cell)| put(&mut row, name, cell.into()));
            put(&mut rows, name, row.into());
        }
        (report, rows.into())
    };
    facts.set("lvm", object(REPORTS.map(report)));
}

pub fn iscsi(host: &Host, facts: &mut Facts) {
    let text = host.text_or_empty("/etc/iscsi/initiatorname.iscsi");
    facts.set("iscsi_iqn", field(text, "InitiatorName", '=').unwrap_or_default());
}

pub fn nvme(host: &Host, facts: &mut Facts) {
    let name = host.text_or_empty("/etc/nvme/hostnqn").lines().find(|line| line.starts_with("nqn."));
    facts.set("hostnqn", name.unwrap_or_default());
}

pub fn fibre_channel(host: &Host, facts: &mut Facts) {
    let ports = host.exists("/sys/class/fc_host").then(|| files::glob("/sys/class/fc_host/*/port_name").ok());
    let ports = ports.flatten().unwrap_or_default();
    let names = ports.iter().filter_map(|path| host.text(path)?.strip_prefix("0x"));
    facts.set("fibre_channel_wwn", names.collect::<Vec<_>>());
}
