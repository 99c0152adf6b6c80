//! Counts the connections to a port, from the kernel's tables.

use std::net::IpAddr;

use playbox_sdk::files::{self, Query};
use playbox_sdk::process::Command;
use playbox_sdk::{Result, fail};

use crate::arguments::WaitFor as Arguments;

/// TCP states, by the kernel's numbers from 1.
const STATES: [&str; 6] = ["ESTABLISHED", "SYN_SENT", "SYN_RECV", "FIN_WAIT1", "FIN_WAIT2", "TIME_WAIT"];

pub struct Drain {
    own: Vec<IpAddr>,
    port: u16,
    excluded: Vec<IpAddr>,
    states: Vec<&'static str>,
}

impl Drain {
    pub fn new(arguments: &Arguments, port: u16) -> Result<Self> {
        let excluded = arguments.exclude_hosts.iter().flatten().map(|host| resolve("exclude_hosts", host));
        Ok(Self {
            own: resolve("host", &arguments.host)?,
            port,
            excluded: excluded.collect::<Result<Vec<_>>>()?.concat(),
            states: arguments.active_connection_states.iter().map(|state| state.as_str()).collect(),
        })
    }

    pub fn is_done(&self) -> Result<bool> {
        for table in files::inspect(["/proc/net/tcp", "/proc/net/tcp6"].map(|path| Query::new(path).content())) {
            let content = table?.and_then(|entry| entry.content).unwrap_or_default();
            if String::from_utf8_lossy(&content).lines().any(|line| self.counts(line) == Some(true)) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn counts(&self, line: &str) -> Option<bool> {
        let mut fields = line.split_whitespace().skip(1);
        let ((address, port), (peer, _)) = (endpoint(fields.next()?)?, endpoint(fields.next()?)?);
        let state = STATES.get(usize::from_str_radix(fields.next()?, 16).ok()?.checked_sub(1)?)?;
        let is_own = self.own.iter().any(|own| own.is_unspecified() || *own == address);
        Some(is_own && port == self.port && self.states.contains(state) && !self.excluded.contains(&peer))
    }
}

/// The kernel prints an address as 32-bit words in the processor's order, which is little-endian
/// wherever there is an agent.
fn endpoint(text: &str) -> Option<(IpAddr, u16)> {
    let (digits, port) = text.split_once(':')?;
    let word = |index: usize| Some(u32::from_str_radix(digits.get(8 * index..8 * index + 8)?, 16).ok()?.to_le_bytes());
    let bytes = (0..digits.len() / 8).map(word).collect::<Option<Vec<_>>>()?.concat();
    let ipv4 = <[u8; 4]>::try_from(&bytes[..]).map(IpAddr::from);
    let address = ipv4.or_else(|_| <[u8; 16]>::try_from(&bytes[..]).map(IpAddr::from)).ok()?;
    Some((address.to_canonical(), u16::from_str_radix(port, 16).ok()?))
}

fn resolve(parameter: &str, host: &str) -> Result<Vec<IpAddr>> {
    if let Ok(address) = host.parse::<IpAddr>() {
        return Ok(vec![address.to_canonical()]);
    }
    let output = Command::observing("getent").operands(["ahosts", host]).output()?;
    let addresses: Vec<IpAddr> = output.stdout_text().split_whitespace().flat_map(str::parse).collect();
    if addresses.is_empty() {
        fail!(parameter: parameter, "the host cannot resolve the name {host}");
    }
    Ok(addresses)
}
