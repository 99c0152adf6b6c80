//! Counting the stretches of a run in which nothing changed anywhere. What is kept for speed holds for one of them.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Cause {
    /// A program that its module says only asks. It may still touch a cache, which a read would show.
    Question,
    /// A write, a request, a wait or any other program.
    Change,
}

#[derive(Default)]
pub(crate) struct Epochs {
    any: Count,
    changes: Count,
}

#[derive(Default)]
struct Count {
    number: AtomicU64,
    disturbances: AtomicU64,
}

/// While one exists, nothing that was kept is used. Nor is it afterwards.
#[must_use = "without a binding it only ends the epoch: say so with `drop`"]
pub struct Disturbance(Arc<Epochs>, Cause);

impl Epochs {
    pub fn disturb(self: &Arc<Self>, cause: Cause) -> Disturbance {
        for count in self.counts(cause) {
            count.disturbances.fetch_add(1, SeqCst);
            count.number.fetch_add(1, SeqCst);
        }
        Disturbance(self.clone(), cause)
    }

    /// The epoch for reads. It is `None` during a disturbance.
    pub fn current(&self) -> Option<u64> {
        self.any.current()
    }

    /// The epoch for logins and `become`, which no question ends.
    pub fn of_sessions(&self) -> Option<u64> {
        self.changes.current()
    }

    fn counts(&self, cause: Cause) -> impl Iterator<Item = &Count> {
        [&self.any].into_iter().chain((cause == Cause::Change).then_some(&self.changes))
    }
}

impl Count {
    fn current(&self) -> Option<u64> {
        let number = self.number.load(SeqCst);
        (self.disturbances.load(SeqCst) == 0).then_some(number)
    }
}

impl Drop for Disturbance {
    fn drop(&mut self) {
        for count in self.0.counts(self.1) {
            count.number.fetch_add(1, SeqCst);
            count.disturbances.fetch_sub(1, SeqCst);
        }
    }
}
