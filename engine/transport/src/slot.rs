//! A connection that is made once, however many tasks want it at the same moment.

use std::sync::{Arc, Condvar, Mutex, PoisonError};

use playbox_agent::lock;

use crate::remote::Remote;
use crate::{Cancel, Failure};

#[derive(Default)]
pub(crate) struct Slot {
    state: Mutex<State>,
    settled: Condvar,
}

#[derive(Default)]
struct State {
    remote: Option<Remote>,
    connecting: bool,
    /// How the last attempt failed, for those who waited on it.
    failure: Option<Failure>,
}

impl Slot {
    /// The agent, from `connect` if there is none or it has gone.
    pub fn get(&self, cancel: &Cancel, connect: impl FnOnce() -> Result<Remote, Failure>) -> Result<Remote, Failure> {
        let link = lock(&self.state).remote.as_ref().map(|remote| remote.link.clone());
        link.map_or(Ok(()), |link| link.settle(cancel))?;
        let mut state = lock(&self.state);
        let waited = state.connecting;
        while state.connecting {
            cancel.check()?;
            state = self.settled.wait_timeout(state, cancel.tick()).unwrap_or_else(PoisonError::into_inner).0;
        }
        // Otherwise many hosts that delegate to one which is down would each wait out a timeout in turn.
        if let Some(failure) = state.failure.as_ref().filter(|_| waited) {
            return Err(failure.clone());
        }
        if let Some(remote) = state.remote.as_ref().filter(|remote| remote.link.is_alive(remote.route)) {
            return Ok(remote.clone());
        }
        cancel.check()?;
        *state = State { connecting: true, ..State::default() };
        drop(state);
        let result = connect();
        let failure = result.clone().err().filter(|failure| !matches!(failure, Failure::Cancelled | Failure::TimedOut));
        *lock(&self.state) = State { remote: result.clone().ok(), connecting: false, failure };
        self.settled.notify_all();
        result
    }

    /// Takes the agent, unless a task is using it.
    pub fn take_idle(&self) -> Option<Remote> {
        lock(&self.state).remote.take_if(|remote| Arc::strong_count(&remote.info) == 1)
    }

    pub fn take(&self) -> Option<Remote> {
        lock(&self.state).remote.take()
    }
}
