//! The WIT's `net`.

mod client;
mod http;
mod interfaces;
mod p521;
mod socket;
mod stream;
mod tls;
mod unusable;

pub(crate) use client::{Clients, Connections, Reach};
pub use http::is_exempt_from_proxy;
pub(crate) use http::{Response, fetch};
pub(crate) use interfaces::describe_network;
pub(crate) use socket::Socket;
pub use stream::Dialer;
pub use tls::crypto_provider;
