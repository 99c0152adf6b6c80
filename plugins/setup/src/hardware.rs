//! Processors, memory and firmware.

use playbox_sdk::Value;

use crate::host::{Facts, Host, field, object};

/// Facts, and the files under `/sys/devices/virtual/dmi/id` that they come from where the name differs.
const FIRMWARE: &str = "bios_date bios_vendor bios_version board_asset_tag board_name board_serial board_vendor \
    board_version chassis_asset_tag chassis_serial chassis_vendor chassis_version product_name product_serial \
    product_uuid product_version system_vendor=sys_vendor";

/// SMBIOS chassis types, by number.
const CHASSIS: &str = "Unknown,Other,Unknown,Desktop,Low Profile Desktop,Pizza Box,Mini Tower,Tower,Portable,Laptop,\
    Notebook,Hand Held,Docking Station,All In One,Sub Notebook,Space-saving,Lunch Box,Main Server Chassis,\
    Expansion Chassis,Sub Chassis,Bus Expansion Chassis,Peripheral Chassis,RAID Chassis,Rack Mount Chassis,\
    Sealed-case PC,Multi-system,CompactPCI,AdvancedTCA,Blade,Blade Enclosure,Tablet,Convertible,Detachable,\
    IoT Gateway,Embedded PC,Mini PC,Stick PC";

pub fn collect(host: &Host, facts: &mut Facts) {
    processors(host, facts);
    memory(host.text_or_empty("/proc/meminfo"), facts);
    for entry in FIRMWARE.split(' ') {
        let (name, file) = entry.split_once('=').unwrap_or((entry, entry));
        facts.set(name, firmware(host, file).unwrap_or("NA"));
    }
    let chassis = firmware(host, "chassis_type").and_then(|number| CHASSIS.split(',').nth(number.parse().ok()?));
    facts.set("form_factor", chassis.unwrap_or("NA"));
    if let Some(seconds) = host.text("/proc/uptime").and_then(|text| text.split('.').next()?.parse::<u64>().ok()) {
        facts.set("uptime_seconds", seconds);
    }
}

pub fn firmware<'a>(host: &'a Host, file: &str) -> Option<&'a str> {
    host.text(&format!("/sys/devices/virtual/dmi/id/{file}"))
}

fn processors(host: &Host, facts: &mut Facts) {
    let text = host.text_or_empty("/proc/cpuinfo");
    let (mut described, mut sockets, mut threads) = (Vec::new(), Vec::new(), 0_u32);
    for (key, value) in text.lines().filter_map(|line| line.split_once(':')) {
        let (key, value) = (key.trim(), value.trim());
        if matches!(key, "processor" | "Processor" | "vendor_id" | "Vendor" | "model name" | "cpu") {
            described.push(value);
        }
        threads += u32::from(key == "processor");
        if key == "physical id" && !sockets.contains(&value) {
            sockets.push(value);
        }
    }
    let number = |key| field(text, key, ':').and_then(|value| value.parse::<u32>().ok());
    // Where the kernel describes no topology, as on ARM, each processor counts as a socket.
    let count = if sockets.is_empty() { number("# processors").unwrap_or(threads) } else { sockets.len() as u32 };
    let cores = number("cpu cores").unwrap_or(1).max(1);
    let threads_per_core = (number("siblings").unwrap_or(1) / cores).max(1);
    facts.set("processor", described);
    facts.set("processor_count", count);
    facts.set("processor_cores", cores);
    facts.set("processor_threads_per_core", threads_per_core);
    // Multiplying the three would be wrong where only some cores have two threads.
    facts.set("processor_vcpus", threads.max(count));
    facts.set("processor_nproc", host.identity().map(|identity| identity.processors));
    if let Some(flags) = field(text, "flags", ':') {
        facts.set("flags", flags.split_whitespace().collect::<Vec<_>>());
    }
}

fn memory(text: &str, facts: &mut Facts) {
    let megabytes = |key| field(text, key, ':').and_then(|size| size.split(' ').next()?.parse::<i64>().ok());
    let [total, free, buffers, cached, swap_total, swap_free, swap_cached] =
        ["MemTotal", "MemFree", "Buffers", "Cached", "SwapTotal", "SwapFree", "SwapCached"]
            .map(|key| megabytes(key).unwrap_or(0) / 1024);
    facts.set("memtotal_mb", total);
    facts.set("memfree_mb", free);
    facts.set("swaptotal_mb", swap_total);
    facts.set("swapfree_mb", swap_free);
    let pool = |total: i64, free: i64, extra: [Option<i64>; 2]| {
        let used = total - free;
        object([("total", extra[0].into()), ("used", used.into()), ("free", free.into()), ("cached", extra[1].into())])
    };
    let pools = [
        ("real", pool(total, free, [Some(total), None]).into()),
        ("nocache", pool(total, free + buffers + cached, [None, None]).into()),
        ("swap", pool(swap_total, swap_free, [Some(swap_total), Some(swap_cached)]).into()),
    ];
    facts.set("memory_mb", object(pools));
}

pub fn load(host: &Host, facts: &mut Facts) {
    let Some(text) = host.text("/proc/loadavg") else { return };
    let mut averages = text.split(' ').map(|word| playbox_sdk::serde_json::from_str::<Value>(word).unwrap_or_default());
    facts.set("loadavg", object(["1m", "5m", "15m"].map(|period| (period, averages.next().unwrap_or_default()))));
}
