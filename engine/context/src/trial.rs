//! What a trial finds out.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;

use parking_lot::Mutex;

/// What the tasks that are tried on a machine would have asked of it.
#[derive(Default)]
pub struct Trial {
    reads: Mutex<Vec<Vec<u8>>>,
    missed: AtomicBool,
    disturbing: AtomicBool,
}

/// How far a task got in a trial.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Tried {
    /// To a read that has yet to be fetched.
    Missed,
    /// To something that will end the epoch, so that reading for later tasks is in vain.
    Disturbing,
    /// As far as it can.
    Ended,
}

impl Trial {
    /// Notes an encoded read, and whether its answer has been fetched.
    pub fn note_read(&self, request: Vec<u8>, is_known: bool) {
        self.reads.lock().push(request);
        self.missed.fetch_or(!is_known, SeqCst);
    }

    pub fn note_disturbance(&self) {
        self.disturbing.store(true, SeqCst);
    }

    /// How far the last task got.
    pub fn take(&self) -> Tried {
        match (self.missed.swap(false, SeqCst), self.disturbing.swap(false, SeqCst)) {
            (_, true) => Tried::Disturbing,
            (true, _) => Tried::Missed,
            _ => Tried::Ended,
        }
    }

    /// What the last task asked, whether or not it had been fetched.
    pub fn take_reads(&self) -> Vec<Vec<u8>> {
        std::mem::take(&mut *self.reads.lock())
    }
}
