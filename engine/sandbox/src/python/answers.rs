//! What an interpreter's calls go to.

use std::time::Duration;

use super::bounds::Granted;
use crate::Stop;
use crate::program::Message;

/// The world outside an interpreter.
pub trait Answers {
    /// An error ends the task.
    fn answer(&mut self, call: &str, request: &Message) -> Result<Message, Stop>;

    /// For a call that a gate has passed on, which may take something of the caller's grant.
    fn answer_granted(&mut self, call: &str, request: &Message, _granted: &dyn Granted) -> Result<Message, Stop> {
        self.answer(call, request)
    }

    fn check_cancelled(&self) -> Result<(), Stop> {
        Ok(())
    }

    /// Hears that the code has done something that would come out differently another time.
    fn vary(&mut self) {}

    fn sleep(&mut self, _duration: Duration) -> Result<(), Stop> {
        Err(Stop::Trapped("denied: this code has no capabilities, and it tried to sleep".into()))
    }
}
