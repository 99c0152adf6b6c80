//! The operations of `protocol::posix`. Paths pass the same scopes as in `files`.

pub(crate) mod children;
pub(crate) mod descriptors;
pub(crate) mod names;
pub(crate) mod observing;

use rustix::io::Errno;

use crate::context::Context;
use crate::halt::{Describe, Halt, Outcome};
use crate::paths::place::Place;

/// Passes on `check`, but as the kernel's own error if it is a denial and nothing is there.
fn unless_missing(place: &Place, asked: &str, check: Outcome<()>) -> Outcome<()> {
    match check {
        Err(Halt::Denied(_)) if matches!(place.metadata(), Ok(None)) => Err(absence(place)).describe("find", asked),
        check => check,
    }
}

/// Why nothing is at a place.
fn absence(place: &Place) -> Errno {
    place.obstacle.unwrap_or(if matches!(place.metadata(), Ok(Some(_))) { Errno::NOTDIR } else { Errno::NOENT })
}

/// The mode of something new, if the task's umask is not the one that the kernel has applied.
fn corrected_mode(context: Context, mode: u32, umask: Option<u32>) -> Option<u32> {
    umask.filter(|umask| mode & !umask & context.host.umask != 0).map(|umask| mode & !umask)
}
