//! An IPv4 or IPv6 address together with the length of its network's prefix.

use std::fmt;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use playbox_value::Value;

/// Ranges that are not reachable from the internet, by IANA's special-purpose registries.
const LOCAL: &str = "0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.0.0.0/24 \
    192.0.2.0/24 192.168.0.0/16 198.18.0.0/15 198.51.100.0/24 203.0.113.0/24 240.0.0.0/4 ::/127 ::ffff:0:0/96 \
    64:ff9b:1::/48 100::/64 2001::/23 2001:db8::/32 2002::/16 fc00::/7 fe80::/10";
const GLOBAL_AFTER_ALL: &str =
    "192.0.0.9 192.0.0.10 2001:1::1 2001:1::2 2001:3::/32 2001:4:112::/48 2001:20::/28 2001:30::/28";

/// Networks sort by version, then by address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Network {
    /// 32 or 128.
    pub bits: u32,
    pub address: u128,
    pub prefix: u32,
}

impl Network {
    pub const LOOPBACK: &str = "127.0.0.0/8 ::1";
    pub const MULTICAST: &str = "224.0.0.0/4 ff00::/8";

    /// An address with an optional prefix length, netmask or hostmask.
    pub fn parse(text: &str) -> Option<Network> {
        let (address, suffix) = text.split_once('/').map_or((text, None), |(address, suffix)| (address, Some(suffix)));
        let (bits, address) = match address.parse().ok()? {
            IpAddr::V4(address) => (32, address.to_bits().into()),
            IpAddr::V6(address) => (128, address.to_bits()),
        };
        let host = Network { bits, address, prefix: bits };
        let Some(suffix) = suffix else { return Some(host) };
        let mask = || Network::parse(suffix).filter(|mask| mask.bits == bits && !suffix.contains('/'))?.mask_prefix();
        host.with_prefix(suffix.trim().parse().ok().or_else(mask)?)
    }

    /// As [`Network::parse`], but the address may be a number. `bits` is the version to prefer for one.
    pub fn read(value: &Value, bits: Option<u32>) -> Option<Network> {
        let text = matches!(value, Value::Str(_) | Value::Int(1..) | Value::Big(_)).then(|| value.to_str())?;
        let (number, prefix) = text.split_once('/').map_or((&*text, None), |(number, prefix)| (number, Some(prefix)));
        let Ok(address) = number.parse::<u128>() else { return Network::parse(&text) };
        let prefix = prefix.map(str::parse).transpose().ok()?;
        let bits = bits.unwrap_or(if address >> 32 == 0 && prefix <= Some(32) { 32 } else { 128 });
        Network { bits, address: 0, prefix: bits }.with_prefix(prefix.unwrap_or(bits))?.at(address)
    }

    pub fn with_prefix(self, prefix: u32) -> Option<Network> {
        (prefix <= self.bits).then_some(Network { prefix, ..self })
    }

    fn at(self, address: u128) -> Option<Network> {
        (address <= self.all_ones()).then_some(Network { address, ..self })
    }

    pub fn shifted(self, distance: i128) -> Option<Network> {
        self.at(self.address.checked_add_signed(distance)?)
    }

    fn all_ones(self) -> u128 {
        u128::MAX >> (128 - self.bits)
    }

    /// The prefix length that this address stands for, if it is a netmask or a hostmask.
    pub fn mask_prefix(self) -> Option<u32> {
        let length =
            |hostmask: u128| (hostmask & hostmask.wrapping_add(1) == 0).then(|| self.bits - hostmask.count_ones());
        length(self.address ^ self.all_ones()).or_else(|| length(self.address))
    }

    /// Also the number of addresses, less one.
    pub fn hostmask(self) -> u128 {
        self.all_ones().checked_shr(self.prefix).unwrap_or(0)
    }

    pub fn netmask(self) -> u128 {
        self.all_ones() ^ self.hostmask()
    }

    pub fn first(self) -> u128 {
        self.address & self.netmask()
    }

    pub fn last(self) -> u128 {
        self.address | self.hostmask()
    }

    pub fn subnet(self) -> Network {
        Network { address: self.first(), ..self }
    }

    pub fn is_single(self) -> bool {
        self.prefix == self.bits
    }

    /// The addresses that hosts can have. A point-to-point link has no network or broadcast address.
    pub fn usable(self) -> Option<std::ops::RangeInclusive<u128>> {
        match self.hostmask() {
            0 => None,
            1 => Some(self.first()..=self.last()),
            _ => Some(self.first() + 1..=self.last() - 1),
        }
    }

    /// The address at an index, which counts from the end if it is negative.
    pub fn nth(self, index: i128) -> Option<Network> {
        let address =
            if index < 0 { self.last().checked_add_signed(index + 1) } else { self.first().checked_add_signed(index) };
        self.at(address?).filter(|other| other.first() == self.first())
    }

    pub fn contains(self, other: Network) -> bool {
        self.bits == other.bits && self.first() <= other.first() && other.last() <= self.last()
    }

    /// Whether the address is in one of some networks, separated by spaces.
    pub fn is_in(self, networks: &str) -> bool {
        networks
            .split_whitespace()
            .filter_map(Network::parse)
            .any(|network| network.contains(Network { prefix: self.bits, ..self }))
    }

    pub fn is_global(self) -> bool {
        !self.is_in(LOCAL) || self.is_in(GLOBAL_AFTER_ALL)
    }

    /// An address of this one's version, as text.
    pub fn spell(self, address: u128) -> String {
        match (self.bits, address >> 32, address >> 16) {
            (32, ..) => Ipv4Addr::from_bits(address as u32).to_string(),
            (_, 0, 1..) => format!("::{}", Ipv4Addr::from_bits(address as u32)),
            _ => Ipv6Addr::from_bits(address).to_string(),
        }
    }

    pub fn ip(self) -> String {
        self.spell(self.address)
    }

    /// The bytes of an IPv4 address, or the 16-bit groups of an IPv6 one.
    pub fn groups(self) -> impl DoubleEndedIterator<Item = u128> {
        let (count, width) = if self.bits == 32 { (4, 8) } else { (8, 16) };
        (0..count).rev().map(move |place| self.address >> (place * width) & ((1 << width) - 1))
    }
}

impl fmt::Display for Network {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.ip(), self.prefix)
    }
}
