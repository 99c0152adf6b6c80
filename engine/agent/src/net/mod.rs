//! The WIT's `net`.

mod client;
mod http;
mod p521;
mod socket;
mod stream;
mod tls;

pub(crate) use client::{Clients, Connections};
pub use http::is_exempt_from_proxy;
pub(crate) use http::{Response, fetch};
pub(crate) use socket::Socket;
pub use stream::Dialer;
pub(crate) use stream::resolve;
pub use tls::crypto_provider;
