//! Policies for untrusted playbooks, and the audit log.
//!
//! Under a policy, the process that the operator started is the *broker*. It starts playbox again as the *job*,
//! which the kernel confines, and does for it what needs a credential or the network. The job checks each act
//! against the [`Policy`] for the sake of a clear message, but the broker trusts nothing that it says.

#![cfg_attr(not(target_os = "linux"), allow(dead_code, unused_imports, reason = "only Linux has a broker"))]

mod address;
mod audit;
#[cfg(target_os = "linux")]
mod broker;
mod checks;
mod folders;
mod format;
#[cfg(target_os = "linux")]
mod job;
#[cfg(target_os = "linux")]
mod kernel;
mod modules;
mod oversight;
mod policy;
mod refusal;
mod services;
mod ssh_options;
mod suggest;
#[cfg(not(target_os = "linux"))]
mod unsupported;
mod wildcard;
#[cfg(target_os = "linux")]
mod wire;

#[cfg(not(target_os = "linux"))]
use unsupported as broker;
#[cfg(not(target_os = "linux"))]
use unsupported as job;

pub use broker::supervise;
pub use job::is_job;
pub use oversight::Oversight;
pub use policy::Policy;
pub use services::Services;
pub use suggest::suggest;
