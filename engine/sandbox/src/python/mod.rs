//! CPython in the sandbox, for the modules and plugins that were written for Ansible.
//!
//! The interpreter has no files, sockets or variables of its own. The stand-ins in `guest/` turn what Python asks of
//! the system into calls, which are named and carry JSON and bytes. They are as untrusted as the module.

mod bounds;
mod calls;
mod compression;
mod conversation;
mod documents;
mod idle;
mod image;
mod instance;
mod interpreter;
mod library;
mod message;
mod nowhere;
mod stages;
mod store;

use std::sync::Arc;

pub use bounds::{Bounds, Demand, Granted, is_within};
pub(crate) use interpreter::Interpreter;
pub use library::{Files, Library};
pub use message::{Answers, Message};
pub use nowhere::Nowhere;
pub use playbox_cpython::{DIGEST, LICENSE, WASM};

/// What an interpreter does before its request.
#[derive(Clone)]
pub struct Program {
    pub library: Arc<Library>,
    /// Requests that only import. What they leave in memory is kept for later tasks.
    pub stages: Vec<serde_json::Value>,
}

/// What a request's function returned.
pub struct Reply {
    pub message: Message,
    pub log: Vec<String>,
    /// The facts that the gate has allowed it to set.
    pub facts: Vec<String>,
}
