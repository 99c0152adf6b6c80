//! Waiting on descriptors for a bounded time.

use std::io;
use std::os::fd::AsFd;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec};
use rustix::io::Errno;

use crate::protocol::Milliseconds;

/// Waits until one of `descriptors` is ready, or `timeout` passes, or a signal arrives.
pub fn poll(descriptors: &mut [PollFd], timeout: Duration) -> io::Result<bool> {
    match rustix::event::poll(descriptors, Timespec::try_from(timeout).ok().as_ref()) {
        Ok(count) => Ok(count > 0),
        Err(Errno::INTR) => Ok(false),
        Err(error) => Err(error.into()),
    }
}

pub fn ready(descriptor: impl AsFd, flags: PollFlags, timeout: Duration) -> io::Result<bool> {
    poll(&mut [PollFd::new(&descriptor, flags)], timeout)
}

/// Whether an attempt on a non-blocking descriptor should simply be made again.
pub fn is_transient(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::WouldBlock | io::ErrorKind::Interrupted)
}

/// When a wait gives up, if ever.
#[derive(Debug, Clone, Copy, Default)]
pub struct Deadline(Option<Instant>);

impl Deadline {
    pub const NEVER: Self = Self(None);

    pub fn after(duration: Duration) -> Self {
        Self(Instant::now().checked_add(duration))
    }

    pub fn from_timeout(timeout: impl Into<Option<Milliseconds>>) -> Self {
        timeout.into().map_or(Self::NEVER, |timeout| Self::after(Duration::from_millis(timeout)))
    }

    pub fn passed(self) -> bool {
        self.0.is_some_and(|deadline| Instant::now() >= deadline)
    }

    /// The time left, up to `most`.
    pub fn within(self, most: Duration) -> Duration {
        self.0.map_or(most, |deadline| deadline.saturating_duration_since(Instant::now()).min(most))
    }
}
