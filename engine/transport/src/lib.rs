//! Reaching a machine, and the client end of the agent's protocol.
//!
//! A [`Pool`] gives a [`Machine`] for [`Settings`], and a machine gives each task a [`Session`].

mod error;
mod machine;
mod pool;
mod session;
mod settings;

pub use error::Failure;
pub use machine::Machine;
pub use playbox_agent::{Cancel, Interrupted, NoSources, Sources, protocol};
pub use pool::{AgentBinary, Pool};
pub use session::{Answer, Download, Session};
pub use settings::{Become, BecomeMethod, Connection, Secret, Settings, Ssh};
