//! The WIT's `net`.

mod client;
mod handshake;
mod http;
mod interfaces;
mod names;
mod p521;
mod socket;
mod stream;
mod tls;
mod trust;
mod unusable;
mod x509;

pub(crate) use client::{Clients, Connections, Reach};
pub use http::is_exempt_from_proxy;
pub(crate) use http::{Response, fetch};
pub(crate) use interfaces::describe_network;
pub(crate) use names::look_up;
pub(crate) use socket::Socket;
pub use stream::Dialer;
pub use tls::crypto_provider;
