//! What the controller asks of a machine, and what the machine answers.
//!
//! Most types here mirror those of the same name in `wit/`, whose comments specify them.

mod archives;
mod bounded;
mod call;
mod escalation;
mod files;
mod net;
pub mod posix;
mod process;
mod session;
mod shell;
mod system;
mod types;

pub use archives::*;
pub use bounded::decode;
pub use call::*;
pub use escalation::*;
pub use files::*;
pub use net::*;
pub use process::*;
pub use session::*;
pub use shell::*;
pub use system::*;
pub use types::*;
