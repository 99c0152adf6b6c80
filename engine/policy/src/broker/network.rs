//! Connections for the job. It gets a relay and never the socket, which could be connected anew to anywhere.

use std::io;
use std::net::{IpAddr, TcpStream, ToSocketAddrs, UdpSocket};
use std::time::Duration;

use super::Broker;
use crate::address::{Endpoint, Resolved};
use crate::audit::{Asker, Kind, Record};
use crate::refusal::Verdict;
use crate::wire::{Answer, Trouble};

const PATIENCE: Duration = Duration::from_secs(20);

pub(super) fn connect(broker: &Broker, endpoint: &Endpoint, asker: &Asker) -> Result<TcpStream, Trouble> {
    let record = Record::on_runner("broker.connect", Kind::Connect, endpoint).asked_by(asker);
    let addresses = admitted(broker, endpoint, record, |resolved| broker.policy.admit_destination(endpoint, resolved))?;
    let mut failure = io::Error::from(io::ErrorKind::HostUnreachable);
    for address in addresses {
        match TcpStream::connect_timeout(&(address, endpoint.port).into(), PATIENCE) {
            Ok(server) => return Ok(server.set_nodelay(true).map(|()| server)?),
            Err(error) => failure = error,
        }
    }
    Err(failure.into())
}

/// A job may know the addresses of what it may connect to.
pub(super) fn look_up(broker: &Broker, endpoint: &Endpoint, asker: &Asker) -> Answer {
    let record = Record::on_runner("broker.look-up", Kind::Connect, endpoint).asked_by(asker);
    match admitted(broker, endpoint, record, |resolved| broker.policy.admit_destination(endpoint, resolved)) {
        // The resolver's errors have no number.
        Err(Trouble::Failed(None, _)) => Ok(None),
        found => Ok(Some(found?.iter().map(IpAddr::to_string).collect::<Vec<_>>().join(" "))),
    }
}

/// Looks an endpoint up, if `admit` allows its name, and gives its addresses, if it allows them all. The caller must use
/// these, and never the name, whose next answer could differ.
pub(super) fn admitted(
    broker: &Broker,
    endpoint: &Endpoint,
    record: Record,
    admit: impl Fn(Option<Resolved>) -> Verdict,
) -> Result<Vec<IpAddr>, Trouble> {
    let mut addresses = Vec::new();
    let mut verdict = admit(None);
    if verdict.is_ok() {
        addresses
            .extend((&*endpoint.host, endpoint.port).to_socket_addrs()?.map(|address| address.ip().to_canonical()));
        verdict =
            addresses.iter().try_for_each(|&address| admit(Some(Resolved { address, is_runner: is_own(address) })));
    }
    broker.settle(verdict, record)?;
    Ok(addresses)
}

/// Only an address of the machine's own can be bound. Any doubt counts as its own.
fn is_own(address: IpAddr) -> bool {
    let is_foreign = |error: io::Error| matches!(error.raw_os_error(), Some(libc::EADDRNOTAVAIL | libc::EAFNOSUPPORT));
    !UdpSocket::bind((address, 0)).is_err_and(is_foreign)
}
