//! The agent as a separate process: how it is started, and how it is spoken to.

pub mod bootstrap;
pub mod escalate;
mod peer;
mod serve;
mod sources;
pub mod wire;

pub use peer::{Peer, Stall, Watch, send};
pub use serve::serve;
