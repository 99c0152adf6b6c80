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
mod policy;
mod refusal;
mod ssh_options;
mod suggest;
#[cfg(not(target_os = "linux"))]
mod unsupported;
#[cfg(target_os = "linux")]
mod wire;

#[cfg(not(target_os = "linux"))]
use unsupported as broker;
#[cfg(not(target_os = "linux"))]
use unsupported as job;

pub use broker::supervise;
pub use checks::{Mask, admit_python, audit_to, checked};
pub use job::{is_job, is_operators_vault, join_if_job, operators_vault};
pub use policy::Policy;
pub use suggest::suggest;

/// What the broker needs from the rest of playbox.
pub struct Services<'a> {
    /// The job's command line, after the program's name.
    pub arguments: &'a [std::ffi::OsString],
    pub audit: Option<&'a std::path::Path>,
    /// The operator's vault passwords.
    pub keyring: playbox_value::vault::Keyring,
    /// The folder of compiled modules.
    pub cache: Option<std::path::PathBuf>,
    /// Puts the built-in component with this digest into the cache.
    pub compile: Box<dyn Fn(&str) + Send + Sync>,
    /// Whether the job should colour its output, which it cannot tell for itself.
    pub colour: bool,
}
