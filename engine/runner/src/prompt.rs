//! How a run asks its user: for `vars_prompt`, `pause`, `--step` and the debugger.

use std::sync::atomic::{AtomicUsize, Ordering};

use parking_lot::{ReentrantMutex, ReentrantMutexGuard};

/// The runner asks one question at a time.
pub trait Prompter: Send + Sync {
    /// Shows `question` and reads a line, without its ending. `None` if nobody is there to answer.
    fn ask(&self, _question: &str, _echo: bool) -> std::io::Result<Option<String>> {
        Ok(None)
    }

    /// Asks for a command of the debugger. `prompt` begins with the reply to the last one. The end of the input
    /// is the command `EOF`, where that can be told from nobody being there.
    fn ask_command(&self, prompt: &str) -> std::io::Result<Option<String>> {
        self.ask(prompt, true)
    }

    /// Passes the time of a `pause`, which the user may cut short, and returns early once `cancel` says so.
    /// False if nobody is there, and so no time has passed.
    fn attend_pause(
        &self,
        _duration: std::time::Duration,
        _cancel: &playbox_transport::Cancel,
    ) -> std::io::Result<bool> {
        Ok(false)
    }
}

/// The user's attention. While one host has it for the debugger, the results of the others wait.
#[derive(Default)]
pub(crate) struct Floor {
    turn: ReentrantMutex<()>,
    /// How many have it or want it, so that a run without the debugger takes no lock.
    wanted: AtomicUsize,
}

pub(crate) struct Speaker<'a> {
    floor: &'a Floor,
    _turn: ReentrantMutexGuard<'a, ()>,
}

impl Floor {
    pub fn take(&self) -> Speaker<'_> {
        self.wanted.fetch_add(1, Ordering::SeqCst);
        Speaker { floor: self, _turn: self.turn.lock() }
    }

    /// Waits until no other thread has it.
    pub fn wait(&self) -> Option<ReentrantMutexGuard<'_, ()>> {
        (self.wanted.load(Ordering::SeqCst) > 0).then(|| self.turn.lock())
    }
}

impl Drop for Speaker<'_> {
    fn drop(&mut self) {
        self.floor.wanted.fetch_sub(1, Ordering::SeqCst);
    }
}
