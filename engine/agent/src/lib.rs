//! Machine primitives: a library for local tasks, and a static binary for remote ones.

mod agent;
mod archives;
mod cancel;
mod context;
mod digest;
mod duct;
mod files;
mod halt;
mod host;
mod launch;
mod net;
mod paths;
mod posix;
pub mod process;
pub mod protocol;
pub mod remote;
mod session;
pub mod system;
pub mod wait;

use std::io::{self, Read};
use std::sync::{Mutex, MutexGuard, PoisonError};

pub use agent::Agent;
pub use cancel::{Cancel, Interrupted, TICK};
pub use digest::digest;
pub use net::{Dialer, crypto_provider, is_exempt_from_proxy};
pub use session::Session;

/// The controller's files that a call names as `Content::Source`.
pub trait Sources {
    /// Opens one, and gives its length if that is known. Each is opened once, in the call's order.
    fn open(&mut self, number: u32) -> io::Result<(Box<dyn Read + '_>, Option<u64>)>;
}

/// For calls that name no source.
pub struct NoSources;

impl Sources for NoSources {
    fn open(&mut self, _: u32) -> io::Result<(Box<dyn Read + '_>, Option<u64>)> {
        Err(io::ErrorKind::NotFound.into())
    }
}

/// Locks a mutex even if a thread panicked while holding it, so that one task's fault stays its own.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
