//! The tests of `ansible.utils`, which follow Python's `ipaddress` and so are stricter than its filters.

use playbox_value::{Error, Result, Value};

use super::{binary, simple};
use crate::filters::Network;
use crate::jinja::support::{compile, list, string};
use crate::jinja::{Library, Takes};

const CARRIER: &str = "100.64.0.0/10";
const RESERVED: &str = "240.0.0.0/4 ::/3 4000::/2 8000::/2 c000::/3 e000::/4 f000::/5 f800::/6 fe00::/9";
const HARDWARE: &str = r"(?i)[0-9a-f]{2}([-:][0-9a-f]{2}){5}|[0-9a-f]{4}(\.[0-9a-f]{4}){2}|[0-9a-f]{12}";

/// An address or a network with no host bits set. An IPv6 address may name its zone.
fn network(value: &Value) -> Option<Network> {
    let text = value.as_str()?;
    let text = text.split_once('%').filter(|(address, _)| address.contains(':')).map_or(text, |(address, _)| address);
    Network::parse(text).filter(|network| network.address == network.first())
}

fn address(value: &Value) -> Option<Network> {
    network(value).filter(|_| !value.to_str().contains('/'))
}

/// An IPv4 address written as IPv6 is judged as IPv4.
fn unmapped(address: Network) -> Network {
    if address.is_in("::ffff:0:0/96") {
        Network { bits: 32, address: address.address & 0xffff_ffff, prefix: 32 }
    } else {
        address
    }
}

fn is_inside(inner: &Value, outer: &Value) -> bool {
    network(inner).zip(network(outer)).is_some_and(|(inner, outer)| outer.contains(inner))
}

fn count_holders(inner: &Value, networks: &Value) -> Result<usize> {
    Ok(list(networks)?.iter().filter(|outer| is_inside(inner, outer)).count())
}

pub fn register(library: &mut Library) {
    let mut add = |name, read: fn(&Value) -> Option<Network>, test: fn(Network) -> bool| {
        simple(library, name, move |input| Ok(read(input).is_some_and(test)));
    };
    add("ansible.utils.ip", network, |_| true);
    add("ansible.utils.ipv4", network, |network| network.bits == 32);
    add("ansible.utils.ipv6", network, |network| network.bits == 128);
    add("ansible.utils.ip_address", address, |_| true);
    add("ansible.utils.ipv4_address", address, |address| address.bits == 32);
    add("ansible.utils.ipv6_address", address, |address| address.bits == 128);
    add("ansible.utils.ipv4_netmask", address, |mask| {
        mask.bits == 32 && mask.address >> 31 == 1 && mask.mask_prefix().is_some()
    });
    add("ansible.utils.ipv4_hostmask", address, |mask| {
        mask.bits == 32 && mask.address & 1 == 1 && mask.mask_prefix().is_some()
    });
    add("ansible.utils.ipv6_ipv4_mapped", address, |address| address.is_in("::ffff:0:0/96"));
    add("ansible.utils.ipv6_sixtofour", address, |address| address.is_in("2002::/16"));
    add("ansible.utils.ipv6_teredo", address, |address| address.is_in("2001::/32"));
    add("ansible.utils.loopback", address, |address| unmapped(address).is_in(Network::LOOPBACK));
    add("ansible.utils.multicast", address, |address| unmapped(address).is_in(Network::MULTICAST));
    add("ansible.utils.private", address, |address| {
        !unmapped(address).is_global() && !unmapped(address).is_in(CARRIER)
    });
    add("ansible.utils.public", address, |address| unmapped(address).is_global());
    add("ansible.utils.reserved", address, |address| unmapped(address).is_in(RESERVED));
    add("ansible.utils.unspecified", address, |address| address.address == 0);
    simple(library, "ansible.utils.mac", |input| {
        Ok(compile(HARDWARE, None, None)?.match_whole(string(input)?)?.is_some())
    });

    library
        .test("ansible.utils.resolvable", |scope, input, args| {
            let name = args.bind([]).and_then(|[]| string(input))?;
            scope.controller().resolves(name).map_err(|error| Error::io("cannot look up", name, &error))
        })
        .volatile();

    let mut add = |name, parameter, test| binary(library, &[name], parameter, Takes::Data, test);
    add("ansible.utils.in_network", "network", |inner, outer| Ok(is_inside(inner, outer)));
    add("ansible.utils.subnet_of", "network_b", |inner, outer| Ok(is_inside(inner, outer)));
    add("ansible.utils.supernet_of", "network_b", |outer, inner| Ok(is_inside(inner, outer)));
    add("ansible.utils.in_any_network", "networks", |inner, networks| Ok(count_holders(inner, networks)? > 0));
    add("ansible.utils.in_one_network", "networks", |inner, networks| Ok(count_holders(inner, networks)? == 1));
}
