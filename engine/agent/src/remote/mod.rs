//! The agent as a separate process: how it is started, and how it is spoken to.

pub mod bootstrap;
pub mod escalate;
pub mod job;
mod ledger;
mod line;
mod origin;
mod peer;
#[cfg_attr(not(target_os = "linux"), path = "no_rendezvous.rs")]
mod rendezvous;
mod serve;
mod sources;
pub mod wire;

pub use ledger::Ledger;
pub use peer::{Peer, Refusal, Stall, Watch};
pub use serve::serve;
