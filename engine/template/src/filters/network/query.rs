//! The queries of `ipaddr`. Where one does not apply, Ansible answers `None` or `False` with no
//! pattern to it, and playbooks compare with both.

use playbox_value::{Result, Value, bail};

use super::Network;
use crate::jinja::support::string_or;

/// Filters a list, or answers for one value. `bits` restricts it to one IP version.
pub fn ipaddr(input: &Value, query: Option<&Value>, bits: Option<u32>) -> Result<Value> {
    if let Some(items) = input.as_list() {
        return items
            .iter()
            .map(|item| ipaddr(item, query, bits))
            .filter(|answer| answer.as_ref().map_or(true, Value::is_truthy))
            .collect();
    }
    let Some(network) = Network::read(input, bits).filter(|network| bits.is_none_or(|bits| bits == network.bits))
    else {
        return Ok(false.into());
    };
    let text = input.to_str();
    let subject = Subject {
        network,
        has_prefix: text.contains('/'),
        written: if text.contains(['.', ':']) { text.into() } else { network.to_string().into() },
    };
    match query.and_then(|query| query.as_int().or_else(|| query.as_str()?.parse().ok())) {
        Some(_) if network.is_single() => Ok(subject.plain().into()),
        Some(index) => Ok(network.nth(index).map_or(false.into(), |found| found.to_string().into())),
        None => subject.answer(string_or(query, "")?),
    }
}

struct Subject {
    network: Network,
    has_prefix: bool,
    written: Value,
}

impl Subject {
    fn plain(&self) -> String {
        if self.has_prefix { self.network.to_string() } else { self.network.ip() }
    }

    fn answer(&self, query: &str) -> Result<Value> {
        if let Some(verdict) = self.test(query) {
            return Ok(verdict.then(|| self.written.clone()).into());
        }
        let network = self.network;
        let (first, small) = (network.first(), network.hostmask() <= 1);
        let is_host = small || network.address != first;
        let has_network = is_host && !network.is_single();
        let spell = |address| network.spell(address);
        Ok(match query {
            "" => self.plain().into(),
            "bool" => true.into(),
            "version" => if network.bits == 32 { 4 } else { 6 }.into(),
            "prefix" => network.prefix.into(),
            "type" => if network.is_single() || network.address != first { "address" } else { "network" }.into(),
            "cidr" => network.to_string().into(),
            "int" if self.has_prefix => format!("{}/{}", network.address, network.prefix).into(),
            "int" => Value::integer(network.address.into())?,
            "size" => Value::integer(num_bigint::BigInt::from(network.hostmask()) + 1)?,
            "size_usable" => {
                Value::integer(network.usable().map_or(0, |usable| usable.end() - usable.start() + 1).into())?
            }
            "address" | "ip" => (is_host || network.bits == 128).then(|| network.ip()).into(),
            "host" => is_host.then(|| network.to_string()).into(),
            "address/prefix" | "host/prefix" | "gateway" | "gw" | "hostnet" | "router" => {
                if small || is_host && network.address != network.last() {
                    network.to_string().into()
                } else {
                    false.into()
                }
            }
            "ip/prefix" => has_network.then(|| network.to_string()).into(),
            "ip_netmask" => has_network.then(|| format!("{} {}", network.ip(), spell(network.netmask()))).into(),
            "net" => (!network.is_single() && network.address == first).then(|| network.to_string()).into(),
            "network" | "network_id" => spell(first).into(),
            "subnet" | "network/prefix" => network.subnet().to_string().into(),
            "network_netmask" => format!("{} {}", spell(first), spell(network.netmask())).into(),
            "network_wildcard" => format!("{} {}", spell(first), spell(network.hostmask())).into(),
            "netmask" => spell(network.netmask()).into(),
            "hostmask" | "wildcard" => spell(network.hostmask()).into(),
            "broadcast" => (!small).then(|| spell(network.last())).into(),
            "first_usable" | "last_usable" | "next_usable" | "previous_usable" | "range_usable" | "peer" => {
                self.neighbour(query)?
            }
            "revdns" => reverse_name(network).into(),
            "wrap" if network.bits == 32 => self.written.clone(),
            "wrap" if self.has_prefix => format!("[{}]/{}", network.ip(), network.prefix).into(),
            "wrap" => format!("[{}]", network.ip()).into(),
            "ipv4" | "v4" | "ipv6" | "v6" | "6to4" => {
                self.convert(query, network.is_single() || network.address != first).unwrap_or(false.into())
            }
            _ => match Network::parse(query) {
                Some(outer) => outer.contains(network).then(|| self.written.clone()).into(),
                None => bail!("'{query}' is neither a known query nor a network"),
            },
        })
    }

    fn test(&self, query: &str) -> Option<bool> {
        let network = self.network;
        Some(match query {
            "private" => !network.is_global(),
            "public" => network.is_global() && !network.is_in(Network::MULTICAST) && network.mask_prefix().is_none(),
            "lo" | "loopback" => network.is_in(Network::LOOPBACK),
            "link-local" => network.is_in("169.254.0.0/16 fe80::/10"),
            "multicast" => network.is_in(Network::MULTICAST),
            "unicast" => !network.is_in(Network::MULTICAST),
            _ => return None,
        })
    }

    fn neighbour(&self, query: &str) -> Result<Value> {
        let network = self.network;
        if !self.has_prefix {
            bail!("'{query}' needs a network, such as {}/24", network.ip());
        }
        if query == "peer" {
            return match network.usable() {
                Some(usable) if network.hostmask() <= 3 && usable.contains(&network.address) => {
                    Ok(network.spell(network.address ^ network.hostmask()).into())
                }
                _ => bail!("{network} is not one end of a point-to-point network"),
            };
        }
        let Some(usable) = network.usable() else { return Ok(Value::None) };
        let [first, last] = [*usable.start(), *usable.end()].map(|address| network.spell(address));
        Ok(match query {
            "first_usable" => first.into(),
            "last_usable" => last.into(),
            "range_usable" => format!("{first}-{last}").into(),
            _ => usable_at(network, if query == "next_usable" { 1 } else { -1 }),
        })
    }

    fn convert(&self, query: &str, is_host: bool) -> Option<Value> {
        let Network { bits, address, prefix } = self.network;
        let converted = match (query, bits) {
            ("6to4", 32) => {
                return is_host.then(|| format!("2002:{:04x}:{:04x}::1/48", address >> 16, address & 0xffff).into());
            }
            ("6to4", _) => return (is_host && self.network.is_in("2002::/16")).then(|| self.written.clone()),
            ("ipv6" | "v6", 32) => Network { bits: 128, address: 0xffff << 32 | address, prefix: prefix + 96 },
            ("ipv4" | "v4", 128) if matches!(address >> 32, 0 | 0xffff) => {
                Network { bits: 32, address: address & 0xffff_ffff, prefix: prefix.checked_sub(96)? }
            }
            ("ipv4" | "v4", 128) => return None,
            _ => return Some(self.written.clone()),
        };
        Some(converted.to_string().into())
    }
}

/// The address some way from this one, if a host on the same network can have it.
pub fn usable_at(network: Network, distance: i128) -> Value {
    let is_usable = |other: &Network| network.usable().is_some_and(|usable| usable.contains(&other.address));
    network.shifted(distance).filter(is_usable).map(Network::ip).into()
}

fn reverse_name(network: Network) -> String {
    if network.bits == 32 {
        return network.groups().rev().map(|byte| format!("{byte}.")).collect::<String>() + "in-addr.arpa.";
    }
    format!("{:032x}", network.address).chars().rev().flat_map(|digit| [digit, '.']).collect::<String>() + "ip6.arpa."
}
