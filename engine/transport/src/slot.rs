//! A connection that is made once, however many tasks want it at the same moment.

use std::sync::{Arc, Condvar, Mutex, PoisonError, Weak};
use std::time::{Duration, Instant};

use playbox_agent::lock;
use playbox_agent::protocol::Info;

use crate::link::Link;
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
    /// When a task last asked for it.
    wanted: Option<Instant>,
}

impl State {
    fn holds(&self, agent: &Weak<Info>) -> bool {
        self.remote.as_ref().is_some_and(|remote| Arc::as_ptr(&remote.info) == agent.as_ptr())
    }

    fn is_idle(&self, agent: &Weak<Info>, since: Duration) -> bool {
        self.holds(agent) && agent.strong_count() == 1 && self.wanted.is_none_or(|wanted| wanted.elapsed() >= since)
    }
}

impl Slot {
    /// The agent, from `connect` if there is none or it has gone.
    pub fn get(&self, cancel: &Cancel, connect: impl FnOnce() -> Result<Remote, Failure>) -> Result<Remote, Failure> {
        let link = lock(&self.state).remote.as_ref().map(|remote| remote.link.clone());
        link.map_or(Ok(()), |link| link.settle(cancel))?;
        let mut state = lock(&self.state);
        let waited = state.connecting;
        state.wanted = Some(Instant::now());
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
        *lock(&self.state) =
            State { remote: result.clone().ok(), connecting: false, failure, wanted: Some(Instant::now()) };
        self.settled.notify_all();
        result
    }

    pub fn holding(remote: Remote) -> Self {
        Self { state: Mutex::new(State { remote: Some(remote), ..State::default() }), settled: Condvar::new() }
    }

    pub fn put(&self, remote: Remote) {
        lock(&self.state).remote = Some(remote);
    }

    pub fn peek(&self) -> Option<Remote> {
        lock(&self.state).remote.clone()
    }

    pub fn is_on(&self, link: &Weak<Link>) -> bool {
        lock(&self.state).remote.as_ref().is_some_and(|remote| Arc::as_ptr(&remote.link) == link.as_ptr())
    }

    pub fn take_if(&self, agent: &Weak<Info>) -> Option<Remote> {
        let mut state = lock(&self.state);
        state.holds(agent).then(|| state.remote.take())?
    }

    /// Whether it holds `agent`, which no task is using, and none has begun to `since`.
    pub fn is_idle(&self, agent: &Weak<Info>, since: Duration) -> bool {
        lock(&self.state).is_idle(agent, since)
    }

    pub fn take_idle(&self, agent: &Weak<Info>, since: Duration) -> Option<Remote> {
        let mut state = lock(&self.state);
        state.is_idle(agent, since).then(|| state.remote.take())?
    }

    pub fn take(&self) -> Option<Remote> {
        lock(&self.state).remote.take()
    }
}
