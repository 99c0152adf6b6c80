//! The WIT's `process`.

use serde::{Deserialize, Serialize};

use super::{Effect, Milliseconds, Path, Timestamp};

/// Where Ansible looks for a machine's Python, in order.
pub const PYTHONS: [&str; 8] =
    ["python3.14", "python3.13", "python3.12", "python3.11", "python3.10", "python3.9", "/usr/bin/python3", "python3"];

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Command {
    pub arguments: Vec<String>,
    pub directory: Option<Path>,
    pub environment: Vec<(String, String)>,
    #[serde(with = "serde_bytes")]
    pub stdin: Vec<u8>,
    pub umask: Option<u32>,
    pub timeout: Option<Milliseconds>,
    pub grace: Option<Milliseconds>,
    pub effect: Effect,
    /// Makes this the WIT's `consult`.
    #[serde(with = "serde_bytes")]
    pub request: Option<Vec<u8>>,
    /// Makes this the WIT's `spawn-on-terminal`.
    pub terminal: Option<Terminal>,
    /// Variables of the login or the task that the program does not get.
    pub unset: Vec<String>,
    /// Its errors go where its output does.
    pub merges_errors: bool,
    /// Whether its output, and its errors, go to /dev/null. A daemon that it starts may then go on writing them.
    pub discards: [bool; 2],
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Terminal {
    pub echo: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Output {
    pub status: i32,
    #[serde(with = "serde_bytes")]
    pub stdout: Vec<u8>,
    #[serde(with = "serde_bytes")]
    pub stderr: Vec<u8>,
    pub started: Timestamp,
    pub ended: Timestamp,
    pub utc_offset: i32,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Event {
    Stdout(#[serde(with = "serde_bytes")] Vec<u8>),
    Stderr(#[serde(with = "serde_bytes")] Vec<u8>),
    Exited(i32),
}
