//! The WIT's `net`, and the sockets of Python modules.

use std::net::{IpAddr, SocketAddr};

use serde::{Deserialize, Serialize};

use super::{Content, Effect, Error, Handle, Milliseconds, Path};

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Tls {
    pub verify: bool,
    #[serde(with = "serde_bytes")]
    pub authorities: Option<Vec<u8>>,
    #[serde(with = "serde_bytes")]
    pub client_certificate: Option<Vec<u8>>,
    #[serde(with = "serde_bytes")]
    pub client_key: Option<Vec<u8>>,
    pub server_name: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Route {
    Environment,
    Direct,
    Proxy(String),
    UnixSocket(Path),
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Request {
    pub method: String,
    pub url: String,
    pub headers: Vec<(String, String)>,
    pub body: Option<Content>,
    pub tls: Tls,
    pub route: Route,
    pub timeout: Milliseconds,
    pub decompress: bool,
    pub effect: Effect,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Head {
    pub status: u16,
    #[serde(deserialize_with = "super::bounded::list")]
    pub headers: Vec<(String, String)>,
}

/// A name to look up, or with `reverse` also the names of its first address.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Lookup {
    pub host: String,
    /// Where the task means to connect, or 0 if it has not said.
    pub port: u16,
    pub reverse: bool,
    /// The machine's own name, or its loopback's. Asking for that tells nobody anything.
    pub is_own: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Resolution {
    /// Empty if the name is not known.
    #[serde(deserialize_with = "super::bounded::list")]
    pub addresses: Vec<IpAddr>,
    #[serde(deserialize_with = "super::bounded::list")]
    pub names: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Destination {
    /// `address` is one that a look-up gave for `host`, to be used in place of a new look-up.
    Tcp { host: String, address: Option<IpAddr>, port: u16 },
    /// The socket must be writable.
    Unix(Path),
}

/// The two ends of a TCP connection. A Unix socket has none, and nor has one that a policy's broker relays.
pub type Ends = Option<(SocketAddr, SocketAddr)>;

/// Sends on one socket, and then waits for any of several, in one round trip.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Transfer {
    pub send: Option<Sending>,
    pub receive: Vec<Handle>,
    pub timeout: Option<Milliseconds>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sending {
    pub socket: Handle,
    #[serde(with = "serde_bytes")]
    pub data: Vec<u8>,
    /// The longest that the other end may go without taking any.
    pub timeout: Option<Milliseconds>,
    pub then: Afterwards,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Afterwards {
    Nothing,
    /// Tell the other end that no more will come.
    Finish,
    Close,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Transferred {
    pub unsent: Option<Error>,
    /// Empty if the time ran out.
    #[serde(deserialize_with = "super::bounded::list")]
    pub arrivals: Vec<(Handle, Arrival)>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Arrival {
    Data(#[serde(with = "serde_bytes")] Vec<u8>),
    End,
    /// The end of an encrypted stream, without the farewell that proves it whole.
    Cut,
    Failed(Error),
    Refused(TlsFailure),
}

/// How to start TLS on an open socket. Certificates and keys are PEM.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Handshake {
    /// The name to ask for.
    pub server_name: Option<String>,
    /// With `None`, any certificate is accepted, as long as the server holds its key.
    pub trust: Option<Trust>,
    /// The client's certificates, and its key.
    pub identity: Option<(String, String)>,
    pub protocols: Vec<String>,
    pub tls_1_3: bool,
    /// The suites of TLS 1.2 to offer, by number. With none, that version is not offered.
    pub suites: Vec<u16>,
    pub timeout: Option<Milliseconds>,
}

/// What a server's certificate is held to, in the terms of Python's `ssl`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Trust {
    pub authorities: String,
    /// Trust the machine's authorities too.
    pub machine: bool,
    /// It must be for the name that was asked for.
    pub name: bool,
    /// The subject's common name counts, where a certificate lists no other.
    pub common_name: bool,
    /// A chain may end at a trusted certificate that is no root.
    pub partial_chain: bool,
    /// Certificates must have the extensions that RFC 5280 asks for.
    pub strict: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Secured {
    /// The server's, in DER.
    #[serde(with = "serde_bytes")]
    pub certificate: Vec<u8>,
    pub suite: u16,
    pub protocol: Option<String>,
}

/// A failure of TLS itself, and not of the connection below it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[error("{message}")]
pub struct TlsFailure {
    /// As OpenSSL names it, such as `CERTIFICATE_VERIFY_FAILED`, since programs look for those words.
    pub reason: String,
    pub message: String,
    /// OpenSSL's number for what is wrong with a certificate.
    pub verify_code: Option<u32>,
}
