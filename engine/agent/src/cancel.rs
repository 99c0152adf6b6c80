//! Ending blocked calls early, on request or at a deadline.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::{Duration, Instant};

use crate::lock;

/// The longest that a wait on a descriptor goes without looking at its token. Data ends such a wait
/// at once, so this only delays cancelling, and spares each waiting thread a descriptor to be woken by.
pub const TICK: Duration = Duration::from_millis(50);

/// Why work was ended early.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum Interrupted {
    #[error("cancelled")]
    Cancelled,
    #[error("timed out")]
    TimedOut,
}

/// A token that blocked calls watch. Clones are the same token.
#[derive(Debug, Clone, Default)]
pub struct Cancel(Arc<Token>);

#[derive(Debug, Default)]
struct Token {
    cancelled: AtomicBool,
    /// The earliest of its own and its ancestors'.
    deadline: Option<Instant>,
    parent: Option<Cancel>,
    /// Shared by a whole family, so that cancelling a token wakes those that sleep on its descendants.
    sleepers: Arc<(Mutex<()>, Condvar)>,
}

impl Cancel {
    pub fn new() -> Self {
        Self::default()
    }

    /// A token that ends with this one, and can also be cancelled alone.
    pub fn child(&self) -> Self {
        self.descend(None)
    }

    /// A child that also ends, as `TimedOut`, after `timeout`.
    pub fn with_timeout(&self, timeout: Duration) -> Self {
        self.descend(Instant::now().checked_add(timeout))
    }

    fn descend(&self, deadline: Option<Instant>) -> Self {
        Self(Arc::new(Token {
            cancelled: AtomicBool::new(false),
            deadline: deadline.into_iter().chain(self.0.deadline).min(),
            parent: Some(self.clone()),
            sleepers: self.0.sleepers.clone(),
        }))
    }

    pub fn cancel(&self) {
        self.0.cancelled.store(true, Ordering::SeqCst);
        let (mutex, sleepers) = &*self.0.sleepers;
        let _held = lock(mutex);
        sleepers.notify_all();
    }

    pub fn deadline(&self) -> Option<Instant> {
        self.0.deadline
    }

    /// Fails once the token has ended.
    pub fn check(&self) -> Result<(), Interrupted> {
        let mut family = std::iter::successors(Some(self), |token| token.0.parent.as_ref());
        if family.any(|token| token.0.cancelled.load(Ordering::SeqCst)) {
            Err(Interrupted::Cancelled)
        } else if self.0.deadline.is_some_and(|deadline| Instant::now() >= deadline) {
            Err(Interrupted::TimedOut)
        } else {
            Ok(())
        }
    }

    /// Whether the token has ended, for either reason.
    pub fn is_cancelled(&self) -> bool {
        self.check().is_err()
    }

    /// How long a wait may last before it must `check` again.
    pub fn tick(&self) -> Duration {
        self.0.deadline.map_or(TICK, |deadline| deadline.saturating_duration_since(Instant::now()).min(TICK))
    }

    /// Waits for `duration`, unless the token ends first.
    pub fn sleep(&self, duration: Duration) -> Result<(), Interrupted> {
        let started = Instant::now();
        let (mutex, sleepers) = &*self.0.sleepers;
        let mut held = lock(mutex);
        loop {
            self.check()?;
            let mut left = duration.saturating_sub(started.elapsed());
            if left.is_zero() {
                return Ok(());
            }
            if let Some(deadline) = self.0.deadline {
                left = left.min(deadline.saturating_duration_since(Instant::now()));
            }
            held = sleepers.wait_timeout(held, left).unwrap_or_else(PoisonError::into_inner).0;
        }
    }
}
