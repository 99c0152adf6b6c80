//! Looking names up, for a module that wants the addresses themselves.

use std::io::ErrorKind;
use std::net::IpAddr;

use super::stream::{Patience, Stream, resolve_within};
use crate::context::Context;
use crate::halt::{Describe, Outcome};
use crate::protocol::{Lookup, Resolution};
use crate::wait::Deadline;

pub(crate) fn look_up(context: Context, reach: super::Reach, lookup: &Lookup) -> Outcome<Resolution> {
    let patience = Patience::of(context, Deadline::NEVER);
    let found = match reach.connections.dialer.as_deref().filter(|_| !lookup.is_own) {
        Some(dialer) => dialer.look_up(&lookup.host, lookup.port, &|line| Stream::await_answer(line, &patience)),
        None => resolve_within(&lookup.host, 0, &patience).map(|found| found.iter().map(|it| it.ip()).collect()),
    };
    let mut addresses: Vec<IpAddr> = match found {
        Err(error) if error.kind() == ErrorKind::HostUnreachable => Vec::new(),
        found => found.describe("look up", &lookup.host)?,
    };
    addresses.dedup();
    let names = addresses.first().filter(|_| lookup.reverse).map(|address| super::interfaces::names_of(*address));
    Ok(Resolution { addresses, names: names.unwrap_or_default() })
}
