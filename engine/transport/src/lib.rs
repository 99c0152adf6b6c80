//! Reaching a machine, and the client end of the agent's protocol.
//!
//! A [`Pool`] gives a [`Machine`] for [`Settings`], and a machine gives each task a [`Session`].

mod askpass;
mod container;
mod edits;
mod epochs;
mod error;
#[cfg(target_os = "linux")]
mod handshake;
mod link;
mod machine;
#[cfg(target_os = "linux")]
mod nameless;
mod pool;
mod remote;
mod settings;
mod slot;
mod ssh;
mod trace;

pub use askpass::Helper as Askpass;
pub use edits::{Edit, PATIENCE, Side};
pub use epochs::Disturbance;
pub use error::Failure;
#[cfg(target_os = "linux")]
pub use handshake::hasten as hasten_login;
pub use link::dismiss_peers;
pub use machine::Machine;
pub use machine::guard::{Act, Broker, Forbidden, Guard};
pub use machine::job::{Claim, Handover, JobFile};
pub use machine::prefetch::Prefetching;
pub use machine::session::{Answer, Download, Session};
pub use machine::shared::AgentBinary;
#[cfg(target_os = "linux")]
pub use nameless::variables as account_variables;
pub use playbox_agent::process::{Sweeper, is_ignored};
pub use playbox_agent::remote::job::{Report as JobReport, TIMED_OUT as JOB_TIMED_OUT};
pub use playbox_agent::{Cancel, Interrupted, NoSources, Sources, protocol, wait};
pub use pool::{Pool, PoolOptions};
pub use settings::{Become, BecomeMethod, Connection, Container, ContainerEngine, Secret, Settings, Ssh};
