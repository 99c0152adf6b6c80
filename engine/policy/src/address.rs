//! Which addresses a rule covers. Nothing here touches the network.

use std::fmt;
use std::net::{IpAddr, Ipv4Addr};
use std::sync::LazyLock;

use ipnet::IpNet;
use serde::{Deserialize, Serialize};

/// Link-local ranges, the clouds' other metadata services, and addresses that are no one host's.
static GUARDED: LazyLock<Vec<IpNet>> = LazyLock::new(|| {
    let ranges = "169.254.0.0/16 fe80::/10 fd00:ec2::/32 fd20:ce::254/128 fd00:c1::a9fe:a9fe/128 fd00:42::42/128 \
        100.100.100.200/32 168.63.129.16/32 192.0.0.192/32 0.0.0.0/8 ::/128 224.0.0.0/3 ff00::/8";
    ranges.split(' ').map(|range| range.parse().expect("the ranges are valid")).collect()
});

/// `host:port`, where the host is a name, `*.name`, `*`, an address or a range, and the port may be `*`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Destination {
    hosts: Hosts,
    port: Option<u16>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
enum Hosts {
    Named(String),
    Range(IpNet),
}

/// What a job asks to reach.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Endpoint {
    pub host: String,
    pub port: u16,
}

/// An address that an endpoint's host has.
#[derive(Debug, Clone, Copy)]
pub struct Resolved {
    pub address: IpAddr,
    /// Whether it is one of the runner's own.
    pub is_runner: bool,
}

impl Endpoint {
    pub fn new(host: &str, port: u16) -> Self {
        Self { host: host.trim_start_matches('[').trim_end_matches(']').to_ascii_lowercase(), port }
    }

    pub fn from_url(url: &str) -> Option<Self> {
        let url = url::Url::parse(url).ok()?;
        Some(Self::new(url.host_str()?, url.port_or_known_default()?))
    }

    pub fn literal(&self) -> Option<IpAddr> {
        self.host.parse().ok()
    }
}

impl fmt::Display for Endpoint {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Self { host, port } = self;
        if host.contains(':') { write!(formatter, "[{host}]:{port}") } else { write!(formatter, "{host}:{port}") }
    }
}

impl Destination {
    /// Whether it covers an endpoint as written. No other name is even looked up, as a query can carry data out.
    pub fn names(&self, endpoint: &Endpoint) -> bool {
        let host = &endpoint.host;
        self.port.is_none_or(|port| port == endpoint.port)
            && match (&self.hosts, endpoint.literal()) {
                (Hosts::Range(range), Some(address)) => range.contains(&address.to_canonical()),
                (Hosts::Range(_), None) => false,
                (Hosts::Named(pattern), Some(_)) => pattern == "*",
                (Hosts::Named(pattern), None) => {
                    is_name(host) && pattern.strip_prefix('*').map_or(pattern == host, |suffix| host.ends_with(suffix))
                }
            }
    }

    /// Whether it lets a connection go to an address that leads back to the runner or to its cloud.
    fn singles_out(&self, address: IpAddr, endpoint: &Endpoint) -> bool {
        self.port.is_none_or(|port| port == endpoint.port)
            && match &self.hosts {
                Hosts::Named(name) => name == "localhost" && endpoint.host == *name && address.is_loopback(),
                Hosts::Range(range) => {
                    let is_loopback = range.network().is_loopback() && range.broadcast().is_loopback();
                    range.contains(&address) && (is_loopback || range.prefix_len() == range.max_prefix_len())
                }
            }
    }
}

/// Whether `rules` allow `endpoint`, given the address that it leads to, if that is known yet.
pub fn allows<'a>(
    mut rules: impl Iterator<Item = &'a Destination> + Clone,
    endpoint: &Endpoint,
    resolved: Option<Resolved>,
) -> bool {
    let guarded = resolved.filter(is_guarded).map(|resolved| resolved.address.to_canonical());
    rules.clone().any(|rule| rule.names(endpoint))
        && guarded.is_none_or(|address| rules.any(|rule| rule.singles_out(address, endpoint)))
}

fn is_guarded(resolved: &Resolved) -> bool {
    let address = match resolved.address.to_canonical() {
        // A NAT64 gateway passes these on to the IPv4 address at their end.
        IpAddr::V6(address) if address.segments()[..2] == [0x64, 0xff9b] => {
            Ipv4Addr::from(address.to_bits() as u32).into()
        }
        address => address,
    };
    resolved.is_runner || address.is_loopback() || GUARDED.iter().any(|range| range.contains(&address))
}

/// Whether text can stand for a host or a user on ssh's command line, and mean nothing more.
pub fn is_name(text: &str) -> bool {
    (1..=253).contains(&text.len())
        && !text.starts_with('-')
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte))
}

#[derive(Debug, thiserror::Error)]
#[error("`{0}` is not like example.org:443, *.example.org:*, 10.0.0.0/24:22 or [::1]:80")]
pub struct NoDestination(String);

impl TryFrom<String> for Destination {
    type Error = NoDestination;

    fn try_from(text: String) -> Result<Self, NoDestination> {
        let invalid = || NoDestination(text.clone());
        let (host, port) = text.rsplit_once(':').ok_or_else(invalid)?;
        let port = if port == "*" { None } else { Some(port.parse().map_err(|_| invalid())?) };
        if host.contains(':') && !host.starts_with('[') {
            return Err(invalid());
        }
        let host = Endpoint::new(host, 0).host;
        let hosts = match host.parse().or_else(|_| host.parse::<IpAddr>().map(|address| address.to_canonical().into()))
        {
            Ok(range) => Hosts::Range(range),
            Err(_) if host == "*" || is_name(host.strip_prefix("*.").unwrap_or(&host)) => Hosts::Named(host),
            Err(_) => return Err(invalid()),
        };
        Ok(Self { hosts, port })
    }
}

impl From<Destination> for String {
    fn from(Destination { hosts, port }: Destination) -> Self {
        let host = match hosts {
            Hosts::Named(name) => name,
            Hosts::Range(range) if range.prefix_len() == range.max_prefix_len() => range.addr().to_string(),
            Hosts::Range(range) => range.to_string(),
        };
        let port = port.map_or("*".to_owned(), |port| port.to_string());
        if host.contains(':') { format!("[{host}]:{port}") } else { format!("{host}:{port}") }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn allowed(rules: &str, host: &str, address: &str, is_runner: bool) -> bool {
        let rules: Vec<_> = rules.split(' ').map(|rule| Destination::try_from(rule.to_owned()).unwrap()).collect();
        allows(rules.iter(), &Endpoint::new(host, 80), Some(Resolved { address: address.parse().unwrap(), is_runner }))
    }

    #[test]
    fn a_name_or_a_range_never_leads_to_the_runner_or_its_cloud() {
        let addresses = "169.254.169.254 169.254.170.2 ::ffff:169.254.169.254 64:ff9b::a9fe:a9fe fe80::1 fd00:ec2::254 \
            100.100.100.200 168.63.129.16 127.0.0.1 127.8.0.1 ::1 ::ffff:127.0.0.1 0.0.0.0 :: 224.0.0.1 255.255.255.255";
        for address in addresses.split(' ') {
            for host in ["files.example", address] {
                let rules = "files.example:80 *:* 0.0.0.0/0:* [::/0]:* 169.254.0.0/16:*";
                assert!(!allowed(rules, host, address, false), "{host} at {address}");
            }
        }
        assert!(!allowed("10.0.0.0/8:80", "10.0.0.5", "10.0.0.5", true));
        assert!(allowed("10.0.0.0/8:80", "10.0.0.5", "10.0.0.5", false));
    }

    #[test]
    fn a_guarded_address_can_be_singled_out() {
        assert!(allowed("169.254.169.254:80", "169.254.169.254", "169.254.169.254", false));
        assert!(!allowed("169.254.169.254:81 *:80", "169.254.169.254", "169.254.169.254", false));
        assert!(allowed("127.77.0.0/16:*", "127.77.0.2", "127.77.0.2", true));
        assert!(allowed("localhost:80", "LocalHost", "::1", true));
        assert!(!allowed("localhost:80 *:80", "files.example", "127.0.0.1", true));
        assert!(allowed("files.example:80 10.0.0.5:80", "files.example", "10.0.0.5", true));
    }

    #[test]
    fn a_wildcard_covers_whole_labels_and_plain_names() {
        for (host, expected) in [
            ("eu.store.example", true),
            ("evilstore.example", false),
            ("-o.store.example", false),
            ("a b.store.example", false),
        ] {
            assert_eq!(allowed("*.store.example:80", host, "192.0.2.1", false), expected, "{host}");
        }
        assert!(!allowed("192.0.2.0/24:80", "files.example", "192.0.2.1", false));
    }

    #[test]
    fn a_destination_is_written_as_it_is_read() {
        for text in ["a.example:443", "*.example:*", "10.0.0.0/24:22", "[::1]:80", "[fd00::/8]:*", "*:*"] {
            assert_eq!(String::from(Destination::try_from(text.to_owned()).unwrap()), text);
        }
        for text in ["example", "*example:80", "a:http", "::1:80", "https://a:443", "10.0.0.0/33:22"] {
            assert!(Destination::try_from(text.to_owned()).is_err(), "{text}");
        }
    }
}
