//! Interfaces, addresses and the resolver.

use std::net::Ipv4Addr;

use playbox_sdk::system::Address;
use playbox_sdk::{Map, Value, path};

use crate::host::{Facts, Host, field, object, put};
use crate::routes::Routes;

const PROMISCUOUS: u32 = 0x100;

pub fn collect(host: &Host, facts: &mut Facts) {
    let lines = host.text_or_empty("/proc/net/dev").lines();
    let names: Vec<&str> = lines.filter_map(|line| Some(line.rsplit_once(':')?.0.trim())).collect();
    let routes = Routes::read(host);
    let ethtool = host.program("ethtool");
    let Some(network) = host.network() else { return };
    let addresses = &network.addresses;

    let mut interfaces = Map::new();
    for name in &names {
        let mut interface = describe_link(host, name, &names);
        add_addresses(&mut interface, addresses.iter().filter(|address| device_of(address) == *name), name);
        put(&mut interfaces, name, interface.into());
    }
    let abilities = ethtool.map(|program| crate::ethtool::describe(host, &program, &names)).unwrap_or_default();
    for (name, abilities) in names.iter().zip(abilities) {
        if let Some(Value::Object(interface)) = interfaces.get_mut(*name) {
            interface.extend(abilities);
        }
    }
    // An address with a label, such as `eth0:1`, is also an interface of its own.
    for address in addresses.iter().filter(|address| address.device.contains(':')) {
        put(&mut interfaces, &address.device, object([("ipv4", describe_address(address).into())]).into());
    }

    let default = |source: &Option<String>, gateway: &dyn Fn(&str) -> Option<String>| {
        // Another interface may have the address too, as kube-proxy's does.
        let holders = addresses.iter().filter(|address| Some(&address.address) == source.as_ref());
        let Some(address) = holders.min_by_key(|address| gateway(device_of(address)).is_none()) else {
            return Map::new();
        };
        let (device, mut route) = (device_of(address), describe_address(address));
        for key in ["macaddress", "mtu", "type"] {
            put(&mut route, key, interfaces.get(device).and_then(|link| link.get(key)).cloned().into());
        }
        put(&mut route, "interface", device.into());
        put(&mut route, "gateway", gateway(device).into());
        put(&mut route, "alias", is_ipv4(address).then_some(address.device.as_str()).into());
        route
    };
    facts.set("default_ipv4", default(&network.default_ipv4, &|device| routes.ipv4_gateway(device)));
    facts.set("default_ipv6", default(&network.default_ipv6, &|device| routes.ipv6_gateway(device)));

    let texts = |keep: &dyn Fn(&Address) -> bool| -> Vec<&str> {
        addresses.iter().filter(|address| keep(address)).map(|address| address.address.as_str()).collect()
    };
    facts.set("all_ipv4_addresses", texts(&|address| is_ipv4(address) && !address.address.starts_with("127.")));
    facts.set("all_ipv6_addresses", texts(&|address| !is_ipv4(address) && address.address != "::1"));
    let (mut ipv4, mut ipv6) = routes.locally_reachable(addresses);
    // Two interfaces may have one address.
    ipv4.dedup();
    ipv6.dedup();
    facts.set("locally_reachable_ips", object([("ipv4", ipv4.into()), ("ipv6", ipv6.into())]));
    let names = interfaces.keys().map(|name| name.replace(':', "_"));
    facts.set("interfaces", names.collect::<Vec<_>>());
    for (name, interface) in interfaces {
        facts.set(&name.replace([':', '-'], "_"), interface);
    }
}

fn is_ipv4(address: &Address) -> bool {
    !address.address.contains(':')
}

fn device_of(address: &Address) -> &str {
    address.device.split(':').next().unwrap_or_default()
}

fn describe_link(host: &Host, name: &str, all: &[&str]) -> Map {
    let path = |file: &str| format!("/sys/class/net/{name}/{file}");
    let read = |file: &str| host.text(&path(file));
    let role = read("uevent").and_then(|text| field(text, "DEVTYPE", '='));
    let kind = match (role, read("type")) {
        (Some("bridge"), _) => "bridge",
        (Some("bond"), _) => "bonding",
        (_, Some("1")) => "ether",
        (_, Some("32")) => "infiniband",
        (_, Some("512")) => "ppp",
        (_, Some("772")) => "loopback",
        (_, Some("65534")) => "tunnel",
        _ => "unknown",
    };
    let flags = read("flags").and_then(|text| u32::from_str_radix(text.strip_prefix("0x")?, 16).ok());
    let mut link = object([
        ("device", name.into()),
        ("type", kind.into()),
        ("macaddress", read("address").filter(|address| *address != "00:00:00:00:00:00").into()),
        ("mtu", host.number(&path("mtu")).into()),
        ("active", (read("operstate") != Some("down")).into()),
        ("module", host.target(&path("device/driver/module")).map(path::name).into()),
        ("pciid", host.target(&path("device")).map(path::name).into()),
        ("speed", host.number(&path("speed")).into()),
        ("promisc", flags.is_some_and(|flags| flags & PROMISCUOUS != 0).into()),
        ("perm_macaddress", read("bonding_slave/perm_hwaddr").into()),
    ]);
    if kind == "bridge" {
        let ports = all.iter().filter(|port| host.exists(&path(&format!("brif/{port}"))));
        put(&mut link, "interfaces", ports.copied().collect());
        put(&mut link, "id", read("bridge/bridge_id").into());
        put(&mut link, "stp", (read("bridge/stp_state") == Some("1")).into());
    } else if kind == "bonding" {
        put(&mut link, "slaves", read("bonding/slaves").unwrap_or_default().split_whitespace().collect());
        for setting in ["mode", "miimon", "lacp_rate", "primary"] {
            let value = read(&format!("bonding/{setting}")).and_then(|text| text.split(' ').next());
            put(&mut link, setting, value.into());
        }
    }
    link
}

fn add_addresses<'a>(interface: &mut Map, addresses: impl Iterator<Item = &'a Address>, name: &str) {
    let (mut secondaries, mut ipv6) = (Vec::new(), Vec::new());
    for address in addresses {
        let described = Value::from(describe_address(address));
        match is_ipv4(address) {
            true if address.device == name && !interface.contains_key("ipv4") => put(interface, "ipv4", described),
            true => secondaries.push(described),
            false => ipv6.push(described),
        }
    }
    for (key, list) in [("ipv4_secondaries", secondaries), ("ipv6", ipv6)] {
        put(interface, key, (!list.is_empty()).then_some(list).into());
    }
}

fn describe_address(address: &Address) -> Map {
    let text = address.address.as_str();
    let mut described = object([("address", text.into()), ("prefix", address.prefix.to_string().into())]);
    if let Ok(ipv4) = text.parse::<Ipv4Addr>() {
        let mask = Ipv4Addr::from(!u32::MAX.checked_shr(address.prefix.into()).unwrap_or(0));
        put(&mut described, "netmask", mask.to_string().into());
        put(&mut described, "network", (ipv4 & mask).to_string().into());
        put(&mut described, "broadcast", address.broadcast.as_deref().unwrap_or_default().into());
    } else {
        let scope = match text.split(':').next() {
            _ if text == "::1" => "host",
            Some("fe80") => "link",
            Some("fec0") => "site",
            _ => "global",
        };
        put(&mut described, "scope", scope.into());
    }
    described
}

/// The kernel lists the route with the best metric first, and prints addresses in the byte order
/// of the processor, which is little-endian wherever there is an agent.
pub fn dns(host: &Host, facts: &mut Facts) {
    let (mut dns, mut servers, mut options) = (Map::new(), Vec::new(), Map::new());
    for line in host.text_or_empty("/etc/resolv.conf").lines() {
        let mut words = line.split_whitespace().take_while(|word| !word.starts_with(['#', ';']));
        match words.next() {
            Some("nameserver") => servers.extend(words),
            Some("domain") => put(&mut dns, "domain", words.next().into()),
            Some(key @ ("search" | "sortlist")) => put(&mut dns, key, words.collect()),
            Some("options") => words.for_each(|word| match word.split_once(':') {
                Some((name, value)) => put(&mut options, name, value.into()),
                None => put(&mut options, word, true.into()),
            }),
            _ => {}
        }
    }
    put(&mut dns, "nameservers", (!servers.is_empty()).then_some(servers).into());
    put(&mut dns, "options", (!options.is_empty()).then_some(options).into());
    facts.set("dns", dns);
}
