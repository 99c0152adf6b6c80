//! Reaching a machine, and the client end of the agent's protocol.
//!
//! A [`Pool`] gives a [`Machine`] for [`Settings`], and a machine gives each task a [`Session`].

mod askpass;
mod container;
mod edits;
mod epochs;
mod error;
mod guard;
mod guests;
#[cfg(target_os = "linux")]
mod handshake;
mod job;
mod link;
mod login;
mod machine;
#[cfg(target_os = "linux")]
mod nameless;
mod pool;
mod prefetch;
mod raw;
mod remote;
mod renewal;
mod session;
mod settings;
mod slot;
mod ssh;

pub use askpass::Helper as Askpass;
pub use edits::{Edit, PATIENCE, Side};
pub use epochs::Disturbance;
pub use error::Failure;
pub use guard::{Act, Broker, Forbidden, Guard};
#[cfg(target_os = "linux")]
pub use handshake::hasten as hasten_login;
pub use job::{Claim, Handover, JobFile};
pub use link::dismiss_peers;
pub use machine::Machine;
#[cfg(target_os = "linux")]
pub use nameless::variables as account_variables;
pub use playbox_agent::process::{Sweeper, is_ignored};
pub use playbox_agent::remote::job::{Report as JobReport, TIMED_OUT as JOB_TIMED_OUT};
pub use playbox_agent::{Cancel, Interrupted, NoSources, Sources, protocol, wait};
pub use pool::{AgentBinary, Pool, PoolOptions};
pub use prefetch::Prefetching;
pub use session::{Answer, Download, Session};
pub use settings::{Become, BecomeMethod, Connection, Container, ContainerEngine, Secret, Settings, Ssh};
