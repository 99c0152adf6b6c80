//! CPython in the sandbox, for the modules and plugins that were written for Ansible.
//!
//! The interpreter has no files, sockets or variables of its own. The stand-ins in `guest/` turn what Python asks of
//! the system into calls, which are named and carry JSON and bytes. They are as untrusted as the module.

mod answers;
mod bounds;
mod calls;
mod compression;
mod conversation;
mod documents;
mod idle;
mod image;
mod instance;
mod interpreter;
mod nowhere;
mod stages;
mod store;

pub use answers::Answers;
pub use bounds::{Bounds, Demand, Granted, is_within};
pub(crate) use interpreter::Interpreter;
pub use nowhere::Nowhere;
pub use playbox_cpython::{DIGEST, LICENSE, WASM};

pub use crate::program::{Files, Library, Message, Program};

/// What a request's function returned.
pub struct Reply {
    pub message: Message,
    pub log: Vec<String>,
    /// The facts that the gate has allowed it to set.
    pub facts: Vec<String>,
}

/// A callback lives as long as its run, so its limit on computing counts for each event. Only a callback may make this call.
pub const NEXT_EVENT: &str = "callback.next";
