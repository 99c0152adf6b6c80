//! The kernel's routing tables: default gateways, and the addresses that the machine takes for its own.

use std::net::{Ipv4Addr, Ipv6Addr};

use playbox_sdk::system::Address;

use crate::host::Host;

/// `RTF_LOCAL`: packets are delivered to this machine.
const LOCAL: u32 = 0x8000_0000;

pub struct Routes<'a> {
    ipv4: &'a str,
    ipv6: &'a str,
    /// `/proc/net/route` has only the main table.
    ipv4_tables: Option<&'a str>,
}

struct Ipv6Route<'a> {
    network: Ipv6Addr,
    prefix: u8,
    gateway: Ipv6Addr,
    flags: u32,
    device: &'a str,
}

impl<'a> Ipv6Route<'a> {
    fn parse(line: &'a str) -> Option<Self> {
        let [network, prefix, _, _, gateway, .., flags, device] = line.split_whitespace().collect::<Vec<_>>()[..]
        else {
            return None;
        };
        let address = |digits| u128::from_str_radix(digits, 16).ok().map(Ipv6Addr::from);
        Some(Self {
            network: address(network)?,
            prefix: u8::from_str_radix(prefix, 16).ok()?,
            gateway: address(gateway)?,
            flags: u32::from_str_radix(flags, 16).ok()?,
            device,
        })
    }
}

impl<'a> Routes<'a> {
    pub fn read(host: &'a Host) -> Self {
        Self {
            ipv4: host.text_or_empty("/proc/net/route"),
            ipv6: host.text_or_empty("/proc/net/ipv6_route"),
            ipv4_tables: host.text("/proc/net/fib_trie"),
        }
    }

    pub fn ipv4_gateway(&self, device: &str) -> Option<String> {
        let gateway = self.ipv4.lines().find_map(|line| match line.split_whitespace().collect::<Vec<_>>()[..] {
            [name, "00000000", gateway, ..] if name == device => u32::from_str_radix(gateway, 16).ok(),
            _ => None,
        });
        gateway.filter(|gateway| *gateway != 0).map(|gateway| Ipv4Addr::from(gateway.swap_bytes()).to_string())
    }

    pub fn ipv6_gateway(&self, device: &str) -> Option<String> {
        let route = self.ipv6_routes().find(|route| route.prefix == 0 && route.device == device)?;
        (!route.gateway.is_unspecified()).then(|| route.gateway.to_string())
    }

    /// The IPv4 and the IPv6 addresses and ranges that the `local` table delivers to this machine.
    pub fn locally_reachable(&self, addresses: &[Address]) -> (Vec<String>, Vec<String>) {
        match self.ipv4_tables {
            Some(tables) => (local_ipv4(tables), self.local_ipv6()),
            // An emulated kernel, such as gVisor's, shows no such table.
            None => addresses.iter().map(|address| address.address.clone()).partition(|text| !text.contains(':')),
        }
    }

    fn ipv6_routes(&self) -> impl Iterator<Item = Ipv6Route<'a>> {
        self.ipv6.lines().filter_map(Ipv6Route::parse)
    }

    fn local_ipv6(&self) -> Vec<String> {
        // The file does not name its tables. Each ends with a route for `::/0`, and the `local` one has the
        // loopback address or the routes for multicast.
        let routes: Vec<_> = self.ipv6_routes().collect();
        let marks_table = |route: &Ipv6Route| route.network.is_loopback() || route.network.is_multicast();
        let tables = routes.split_inclusive(|route| route.prefix == 0).filter(|table| table.iter().any(marks_table));
        let local = tables.flatten().filter(|route| route.flags & LOCAL != 0);
        let range = |route: &Ipv6Route| match route.prefix {
            128 => route.network.to_string(),
            prefix => format!("{}/{prefix}", route.network),
        };
        local.map(range).collect()
    }
}

/// Under a table's name, a line such as `|-- 127.0.0.0` is followed by its routes, such as `/8 host LOCAL`.
fn local_ipv4(tables: &str) -> Vec<String> {
    let table = tables.lines().skip_while(|line| *line != "Local:").skip(1).take_while(|line| line.starts_with(' '));
    let (mut found, mut network) = (Vec::new(), "");
    for line in table {
        match line.split_whitespace().collect::<Vec<_>>()[..] {
            ["|--", address] => network = address,
            ["/32", _, "LOCAL", ..] => found.push(network.to_owned()),
            [prefix, _, "LOCAL", ..] => found.push(format!("{network}{prefix}")),
            _ => {}
        }
    }
    found
}
