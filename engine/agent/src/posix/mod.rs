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
        Err(Halt::Denied(_)) if is_unseen(place) => Err(absence(place)).describe("find", asked),
        check => check,
    }
}

/// Whether nothing is at a place, or it is in a folder that is closed to the user. No grant would show more.
fn is_unseen(place: &Place) -> bool {
    place.metadata().map_or_else(|error| Errno::from_io_error(&error) == Some(Errno::ACCESS), |found| found.is_none())
}

/// Why nothing is seen at a place.
fn absence(place: &Place) -> Errno {
    place.obstacle.unwrap_or(match place.metadata() {
        Ok(Some(_)) => Errno::NOTDIR,
        Ok(None) => Errno::NOENT,
        Err(_) => Errno::ACCESS,
    })
}

/// The mode of something new, if the task's umask is not the one that the kernel has applied.
fn corrected_mode(context: Context, mode: u32, umask: Option<u32>) -> Option<u32> {
    umask.filter(|umask| mode & !umask & context.host.umask != 0).map(|umask| mode & !umask)
}
