//! The way to one agent, shared by all the calls to it and to the agents behind it. It outlives its connection.
//!
//! A caller writes for itself, and sleeps until its answer is there. The link's `driver` does all else.

mod driver;
mod resume;

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::os::unix::net::UnixStream;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::task::Waker;
use std::thread::Thread;
use std::time::{Duration, Instant};

use playbox_agent::lock;
use playbox_agent::remote::wire::{self, FRAME_LIMIT, FromAgent, Key, Message, PIECE, Route, ToAgent};
use playbox_agent::remote::{Ledger, Peer};

pub(crate) use self::resume::Redial;
use crate::{Cancel, Failure};

/// How long an agent gets to stop its programs, beyond the grace that they were promised.
pub(crate) const STOPPING: Duration = Duration::from_secs(3);
/// How long the agents get to hear that this process is leaving at once.
const PARTING: Duration = Duration::from_millis(200);

/// The links whose drivers are running, by their addresses.
static OPEN: Mutex<BTreeMap<usize, Arc<Shared>>> = Mutex::new(BTreeMap::new());

/// For a process that is about to leave at once. An agent that was not told would wait for it to come back,
/// and an ssh whose host is silent would wait out its timeout.
pub fn dismiss_peers() {
    let (links, since) = (Vec::from_iter(lock(&OPEN).values().cloned()), Instant::now());
    links.iter().for_each(|link| link.hang_up());
    links.iter().for_each(|link| link.await_end(PARTING.saturating_sub(since.elapsed())));
    links.iter().for_each(|link| link.quit.cancel());
    playbox_agent::process::dismiss_peers();
}

/// Dropping it tells the agent to end.
pub(crate) struct Link {
    shared: Arc<Shared>,
    numbers: AtomicU32,
}

struct Shared {
    state: Mutex<State>,
    /// For all that a caller may wait for, other than its own messages.
    changed: Condvar,
    /// How long the agent may leave a ping unanswered, counting the quiet before it.
    silence: Duration,
    /// Has the driver let go of the connection without more ado.
    quit: Cancel,
}

#[derive(Default)]
struct State {
    /// `None` while nothing can be written.
    stream: Option<Arc<UnixStream>>,
    ledger: Ledger,
    /// The frames that can wait for the next write.
    deferred: Vec<u8>,
    calls: HashMap<u32, Mailbox>,
    /// The routes in use, with why each was lost, if it was.
    routes: Vec<Option<String>>,
    key: Option<Key>,
    lost: Option<String>,
    phase: Phase,
    has_resumed: bool,
    /// Whether the agent has been told to end.
    is_leaving: bool,
    /// Whether nobody need wait for that.
    is_unattended: bool,
    longest_grace: Duration,
    driver: Option<Waker>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Phase {
    #[default]
    Connected,
    Resuming,
    Ended,
}

struct Mailbox {
    route: Route,
    messages: VecDeque<Message>,
    /// The weight of what is in `messages`.
    weight: usize,
    caller: Thread,
}

/// A call in flight, on the thread that made it. Dropping it discards whatever else comes for it.
pub(crate) struct Ticket<'a> {
    link: &'a Shared,
    pub id: u32,
}

impl Link {
    /// With `redial`, a connection that breaks is made again.
    pub fn new(peer: Peer, silence: Duration, redial: Option<Redial>) -> Result<Arc<Self>, Failure> {
        let mut state = State { stream: Some(peer.stream.clone()), routes: vec![None], ..State::default() };
        state.ledger.forgets = redial.is_none();
        state.push(&wire::frame(0, &ToAgent::Await(redial.as_ref().map(|redial| redial.agents_patience(silence)))));
        let shared = Shared { state: Mutex::new(state), changed: Condvar::new(), silence, quit: Cancel::new() };
        let shared = Arc::new(shared);
        driver::start(shared.clone(), peer, redial)?;
        Ok(Arc::new(Self { shared, numbers: AtomicU32::new(0) }))
    }

    fn state(&self) -> MutexGuard<'_, State> {
        lock(&self.shared.state)
    }

    /// A number for a call or a session.
    pub fn number(&self) -> u32 {
        self.numbers.fetch_add(1, Ordering::Relaxed)
    }

    pub fn new_route(&self) -> Option<Route> {
        let mut state = self.state();
        state.routes.push(None);
        Route::try_from(state.routes.len() - 1).ok()
    }

    /// A route is never used twice.
    pub fn is_short_of_routes(&self) -> bool {
        self.state().routes.len() > usize::from(Route::MAX / 2)
    }

    /// Whether the agent on `route` is still there, by what has arrived so far.
    pub fn is_alive(&self, route: Route) -> bool {
        self.state().check(route).is_ok()
    }

    /// Whether the agent has outlived the login that started it.
    pub fn has_resumed(&self) -> bool {
        self.state().has_resumed
    }

    /// After a cut, waits until it is known whether the agent is still there.
    pub fn settle(&self, cancel: &Cancel) -> Result<(), Failure> {
        let is_unsettled = |state: &State| state.phase == Phase::Resuming;
        if is_unsettled(&self.shared.wait_while(cancel, is_unsettled)) {
            cancel.check()?;
        }
        Ok(())
    }

    /// Makes ready for the answers to a call, whose programs may take `grace` to stop.
    pub fn ticket(&self, route: Route, grace: Duration) -> Ticket<'_> {
        let (id, mut state) = (self.number(), self.state());
        state.longest_grace = state.longest_grace.max(grace);
        state.calls.insert(id, Mailbox { route, messages: VecDeque::new(), weight: 0, caller: std::thread::current() });
        Ticket { link: &self.shared, id }
    }

    /// Sends `frames` after any that were deferred. Until `cancel` ends, it first waits for earlier ones to go.
    pub fn send(&self, frames: &[u8], cancel: &Cancel) -> Result<(), Failure> {
        let mut state =
            self.shared.wait_while(cancel, |state| state.ledger.unwritten() > PIECE || state.ledger.is_full());
        if let Err(lost) = state.check(0) {
            return Err(cancel.check().map_or_else(Failure::from, |()| lost));
        }
        state.push(frames);
        Ok(())
    }

    pub fn send_message(&self, route: Route, message: &ToAgent, cancel: &Cancel) -> Result<(), Failure> {
        let mut frames = Vec::new();
        encode(&mut frames, route, message)?;
        self.send(&frames, cancel)
    }

    /// Sends a message with the next one, which saves a packet and a wake-up of ssh, sshd and the agent.
    pub fn defer(&self, route: Route, message: &ToAgent) {
        let _ = encode(&mut self.state().deferred, route, message);
    }

    /// Tells the agent to clean up and end, and fails the calls in flight.
    pub fn hang_up(&self) {
        self.shared.hang_up();
    }

    /// If no call is in flight, leaves ssh to deliver the coming `hang_up` by itself, which saves a round trip.
    pub fn leave_if_idle(&self) {
        let mut state = self.state();
        state.is_unattended = state.calls.is_empty();
    }

    /// After `hang_up` at `since`, waits for the agent to end.
    pub fn await_end(&self, since: Instant) {
        let state = self.state();
        if state.is_unattended && state.phase == Phase::Connected && state.ledger.unwritten() == 0 {
            return;
        }
        let patience = state.longest_grace.saturating_add(STOPPING);
        drop(state);
        self.shared.await_end(patience.saturating_sub(since.elapsed()));
        self.shared.quit.cancel();
        self.state().wake_driver();
        self.shared.await_end(STOPPING);
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        self.hang_up();
    }
}

pub(crate) fn encode(frames: &mut Vec<u8>, route: Route, message: &ToAgent) -> Result<(), Failure> {
    wire::encode(frames, route, message)
        .map_err(|_| Failure::Agent("One call to the machine is larger than 576 MiB".into()))
}

impl Shared {
    /// The wait also ends with `cancel`, and with the link.
    fn wait_while(&self, cancel: &Cancel, holds: impl Fn(&State) -> bool) -> MutexGuard<'_, State> {
        let mut state = lock(&self.state);
        while holds(&state) && state.lost.is_none() && !cancel.is_cancelled() {
            state = self.changed.wait_timeout(state, cancel.tick()).unwrap_or_else(PoisonError::into_inner).0;
        }
        state
    }

    fn await_end(&self, longest: Duration) {
        drop(self.changed.wait_timeout_while(lock(&self.state), longest, |state| state.phase != Phase::Ended));
    }

    fn hang_up(&self) {
        let mut state = lock(&self.state);
        if !std::mem::replace(&mut state.is_leaving, true) {
            state.push(&wire::frame(0, &ToAgent::Leave));
            state.wake_driver();
            self.lose(&mut state, "The connection was closed".into());
        }
    }

    fn lose(&self, state: &mut State, message: String) {
        state.lost.get_or_insert(message);
        state.calls.values().for_each(|mailbox| mailbox.caller.unpark());
        self.changed.notify_all();
    }
}

impl State {
    fn check(&self, route: Route) -> Result<(), Failure> {
        let lost = self.lost.as_ref().or(self.routes[usize::from(route)].as_ref());
        lost.map_or(Ok(()), |reason| Err(Failure::Unreachable(reason.clone())))
    }

    /// Writes what goes at once, and leaves the rest to the driver.
    fn push(&mut self, frames: &[u8]) {
        self.report(Ledger::IN_PASSING);
        self.ledger.push(&self.deferred);
        self.deferred.clear();
        self.ledger.push(frames);
        self.flush();
        if self.is_blocked() {
            self.wake_driver();
        }
    }

    /// The agent that a call waits on is the one that must answer.
    fn ping(&mut self) {
        let route = self.calls.values().next().map_or(0, |mailbox| mailbox.route);
        self.report(1);
        self.push(&wire::frame(route, &ToAgent::Ping));
    }

    fn report(&mut self, least: u64) {
        if let Some(count) = self.ledger.receipt(least) {
            self.ledger.push(&wire::frame(0, &ToAgent::Received(count)));
        }
    }

    /// Says whether anything went.
    fn flush(&mut self) -> bool {
        let Some(stream) = &self.stream else { return false };
        // Reading finds out why.
        self.ledger.flush(&**stream).inspect_err(|_| self.stream = None).is_ok_and(|count| count > 0)
    }

    fn is_blocked(&self) -> bool {
        self.stream.is_some() && self.ledger.unwritten() > 0
    }

    fn wake_driver(&self) {
        self.driver.iter().for_each(Waker::wake_by_ref);
    }

    /// Adds those who have news to `callers`. An error ends the link.
    fn deliver(
        &mut self,
        (route, message, size): (Route, FromAgent, usize),
        callers: &mut Vec<Thread>,
    ) -> Result<(), &'static str> {
        let lost = self.routes.get_mut(usize::from(route)).ok_or("it sent a message from nowhere")?;
        match message {
            FromAgent::Gone(_) if route == 0 => {
                self.key = None;
            }
            FromAgent::Gone(words) => {
                let words: String = words.chars().filter(|character| !character.is_control()).take(2000).collect();
                *lost = Some(
                    format!("The connection was lost: the agent of the become user ended. {words}").trim_end().into(),
                );
                callers.extend(self.calls.values().map(|mailbox| mailbox.caller.clone()));
            }
            FromAgent::To { id, message } => {
                if let Some(mailbox) = self.calls.get_mut(&id).filter(|mailbox| mailbox.route == route) {
                    mailbox.weight += size + size_of::<Message>();
                    if mailbox.weight > 2 * FRAME_LIMIT {
                        return Err("it sent more than was asked for");
                    }
                    mailbox.messages.push_back(message);
                    callers.push(mailbox.caller.clone());
                }
            }
            FromAgent::Key(key) if route == 0 => self.key = Some(key),
            FromAgent::Received(count) if route == 0 => self.ledger.confirm(count),
            FromAgent::Pong
            | FromAgent::Hello(_)
            | FromAgent::Key(_)
            | FromAgent::Received(_)
            | FromAgent::Resumed(_) => {}
        }
        Ok(())
    }

    fn collect(&mut self, id: u32) -> Result<Option<Message>, Failure> {
        let Some(mailbox) = self.calls.get_mut(&id) else { return Ok(None) };
        let (message, route) = (mailbox.messages.pop_front(), mailbox.route);
        if mailbox.messages.is_empty() {
            mailbox.weight = 0;
        }
        if message.is_some() { Ok(message) } else { self.check(route).map(|()| None) }
    }
}

impl Ticket<'_> {
    /// The call's next message, if one comes within about `longest`.
    pub fn next(&self, longest: Duration) -> Result<Option<Message>, Failure> {
        if let Some(message) = lock(&self.link.state).collect(self.id)? {
            return Ok(Some(message));
        }
        std::thread::park_timeout(longest);
        lock(&self.link.state).collect(self.id)
    }
}

impl Drop for Ticket<'_> {
    fn drop(&mut self) {
        let mut state = lock(&self.link.state);
        state.calls.remove(&self.id);
        state.ledger.trim();
    }
}
