//! Python code, as the interpreter is given it.

pub(crate) mod library;
mod message;

use std::sync::Arc;

pub use library::{Files, Library};
pub use message::Message;

/// What an interpreter does before its request.
#[derive(Clone)]
pub struct Program {
    pub library: Arc<Library>,
    /// Requests that only import. What they leave in memory is kept for later tasks.
    pub stages: Vec<serde_json::Value>,
}
