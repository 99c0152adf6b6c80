//! The WIT's `net`.

use serde::{Deserialize, Serialize};

use super::{Content, Effect, Milliseconds, Path};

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
