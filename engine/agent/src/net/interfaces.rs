//! The machine's name and addresses.

use std::net::{IpAddr, UdpSocket};
use std::time::Duration;

use nix::ifaddrs::{InterfaceAddress, getifaddrs};
use nix::sys::socket::SockaddrStorage;

use crate::context::Context;
use crate::halt::{Describe, Outcome};
use crate::protocol::{Address, Network};
use crate::wait::Deadline;

/// How long a resolver gets before the node name stands in for the full one.
const NAME_TIMEOUT: Duration = Duration::from_secs(10);

pub(crate) fn describe_network(context: Context) -> Outcome<Network> {
    let node = rustix::system::uname().nodename().to_string_lossy().into_owned();
    let (sender, receiver) = std::sync::mpsc::channel();
    let name = node.clone();
    std::thread::Builder::new().spawn(move || sender.send(full_name(&name))).describe("start", "a thread")?;
    Ok(Network {
        addresses: getifaddrs().describe("list", "the network's addresses")?.filter_map(address).collect(),
        // Any public address would do. These are the ones whose routes Ansible looks up.
        default_ipv4: source_address("0.0.0.0:0", "8.8.8.8:53"),
        default_ipv6: source_address("[::]:0", "[2404:6800:400a:800::1012]:53"),
        fully_qualified_name: context.receive(&receiver, Deadline::after(NAME_TIMEOUT))?.flatten().unwrap_or(node),
    })
}

/// As Python's `getfqdn`: the first name with a dot that the node's address has, or else its first name.
fn full_name(node: &str) -> Option<String> {
    let names = names_of(super::stream::resolve(node, 0).ok()?.first()?.ip());
    names.iter().find(|name| name.contains('.')).or(names.first()).cloned()
}

pub(super) fn names_of(address: IpAddr) -> Vec<String> {
    let hosts = std::fs::read_to_string("/etc/hosts").unwrap_or_default();
    let listed = |line: &&str| line.split_whitespace().next().and_then(|first| first.parse().ok()) == Some(address);
    let line = hosts
        .lines()
        .find(listed)
        .map(str::to_owned)
        .or_else(|| crate::system::ask("getent", &["hosts", &address.to_string()]))
        .unwrap_or_default();
    line.split(['#', '\n']).take(1).flat_map(str::split_whitespace).skip(1).map(str::to_owned).collect()
}

/// Connecting a datagram socket only consults the routing table. Nothing is sent.
fn source_address(local: &str, remote: &str) -> Option<String> {
    let socket = UdpSocket::bind(local).ok()?;
    socket.connect(remote).ok()?;
    Some(socket.local_addr().ok()?.ip().to_string())
}

fn address(interface: InterfaceAddress) -> Option<Address> {
    let ip = |address: Option<SockaddrStorage>| {
        let address = address?;
        address
            .as_sockaddr_in()
            .map(|v4| IpAddr::V4(v4.ip()))
            .or_else(|| address.as_sockaddr_in6().map(|v6| IpAddr::V6(v6.ip())))
    };
    let address = ip(interface.address)?;
    let prefix = match ip(interface.netmask)? {
        IpAddr::V4(mask) => mask.to_bits().count_ones(),
        IpAddr::V6(mask) => mask.to_bits().count_ones(),
    };
    // An address without a broadcast address is reported as its own.
    let broadcast = ip(interface.broadcast).filter(|broadcast| *broadcast != address && !broadcast.is_unspecified());
    Some(Address {
        device: interface.interface_name,
        address: address.to_string(),
        prefix: prefix as u8,
        broadcast: broadcast.map(|ip| ip.to_string()),
    })
}
