//! One connection to an agent, shared by all the calls to it and to the agents behind it.
//!
//! It has no thread of its own. Whichever caller is waiting does the reading, and hands others their messages.

use std::collections::{HashMap, VecDeque};
use std::io;
use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use playbox_agent::remote::wire::{self, FRAME_LIMIT, FromAgent, Message, Route, ToAgent};
use playbox_agent::remote::{Peer, send};
use playbox_agent::wait::Deadline;
use playbox_agent::{TICK, lock};

use crate::{Cancel, Failure};

/// How long an agent gets to stop its programs, beyond the grace that they were promised.
pub(crate) const STOPPING: Duration = Duration::from_secs(3);

pub(crate) struct Link {
    stream: Arc<UnixStream>,
    /// Held while writing. It has the frames that can wait for the next write.
    deferred: Mutex<Vec<u8>>,
    state: Mutex<State>,
    changed: Condvar,
    numbers: AtomicU32,
    /// How long the agent may leave a ping unanswered, counting the quiet before it.
    silence: Duration,
}

struct State {
    /// `None` while a caller is reading from it, and once it is closed.
    peer: Option<Peer>,
    calls: HashMap<u32, Mailbox>,
    /// The routes in use, with why each was lost, if it was.
    routes: Vec<Option<String>>,
    lost: Option<String>,
    heard: Instant,
    pinged: Option<Instant>,
    longest_grace: Duration,
}

struct Mailbox {
    route: Route,
    messages: VecDeque<Message>,
    /// The weight of what is in `messages`.
    weight: usize,
}

/// A call in flight. Dropping it discards whatever else comes for it.
pub(crate) struct Ticket<'a> {
    link: &'a Link,
    pub id: u32,
    route: Route,
}

impl Link {
    pub fn new(peer: Peer, silence: Duration) -> Arc<Self> {
        let stream = peer.stream.clone();
        let state = State {
            peer: Some(peer),
            calls: HashMap::new(),
            routes: vec![None],
            lost: None,
            heard: Instant::now(),
            pinged: None,
            longest_grace: Duration::ZERO,
        };
        Arc::new(Self {
            stream,
            deferred: Mutex::default(),
            state: Mutex::new(state),
            changed: Condvar::new(),
            numbers: AtomicU32::new(0),
            silence,
        })
    }

    /// A number for a call or a session.
    pub fn number(&self) -> u32 {
        self.numbers.fetch_add(1, Ordering::Relaxed)
    }

    pub fn new_route(&self) -> Option<Route> {
        let mut state = lock(&self.state);
        state.routes.push(None);
        Route::try_from(state.routes.len() - 1).ok()
    }

    /// Whether the agent on `route` is still there, by what has arrived so far.
    pub fn is_alive(&self, route: Route) -> bool {
        self.read(lock(&self.state), Duration::ZERO).check(route).is_ok()
    }

    /// Makes ready for the answers to a call, whose programs may take `grace` to stop.
    pub fn ticket(&self, route: Route, grace: Duration) -> Ticket<'_> {
        let (id, mut state) = (self.number(), lock(&self.state));
        if state.calls.is_empty() {
            (state.heard, state.pinged) = (Instant::now(), None);
        }
        state.longest_grace = state.longest_grace.max(grace);
        state.calls.insert(id, Mailbox { route, messages: VecDeque::new(), weight: 0 });
        Ticket { link: self, id, route }
    }

    /// Sends `frames` after any that were deferred.
    pub fn send(&self, frames: &[u8], cancel: &Cancel) -> Result<(), Failure> {
        let mut deferred = lock(&self.deferred);
        let stalled = |still| still >= self.silence || (still >= STOPPING && cancel.is_cancelled());
        let sent = if deferred.is_empty() {
            send(&self.stream, frames, stalled)
        } else {
            deferred.extend_from_slice(frames);
            send(&self.stream, &std::mem::take(&mut *deferred), stalled)
        };
        drop(deferred);
        let Err(error) = sent else {
            // An agent that takes a long upload is alive, though it has had nothing to say.
            if frames.len() > wire::WINDOW {
                let mut state = lock(&self.state);
                (state.heard, state.pinged) = (Instant::now(), None);
            }
            return Ok(());
        };
        // Half a frame may have gone, so nothing more can be sent. If the peer has ended, it says why.
        let mut state = self.read(lock(&self.state), Duration::ZERO);
        self.lose(
            &mut state,
            if error.kind() == io::ErrorKind::TimedOut { "it stopped taking data" } else { "it was closed" },
        );
        cancel.check()?;
        state.check(0)
    }

    pub fn send_message(&self, route: Route, message: &ToAgent, cancel: &Cancel) -> Result<(), Failure> {
        let mut frames = Vec::new();
        encode(&mut frames, route, message)?;
        self.send(&frames, cancel)
    }

    /// Sends a message with the next one, which saves a packet and a wake-up of ssh, sshd and the agent.
    pub fn defer(&self, route: Route, message: &ToAgent) {
        let _ = encode(&mut lock(&self.deferred), route, message);
    }

    /// Reads for at most `longest` and delivers what came, or waits while another caller does.
    fn read<'a>(&'a self, mut state: MutexGuard<'a, State>, longest: Duration) -> MutexGuard<'a, State> {
        if state.lost.is_some() {
            return state;
        }
        let Some(mut peer) = state.peer.take() else {
            return self.changed.wait_timeout(state, longest).unwrap_or_else(PoisonError::into_inner).0;
        };
        drop(state);
        let heard = peer.listen(longest, false);
        let mut arrived = Vec::new();
        let fault = loop {
            match peer.inbox.message::<FromAgent>() {
                Ok(Some(message)) => arrived.push(message),
                Ok(None) => break peer.has_ended().then(|| farewell(&mut peer)),
                Err(error) => break Some(error.to_string()),
            }
        };
        let mut state = lock(&self.state);
        state.peer = Some(peer);
        if heard {
            (state.heard, state.pinged) = (Instant::now(), None);
        }
        let delivered = arrived.into_iter().try_for_each(|(route, message, size)| state.deliver(route, message, size));
        if let Some(fault) = delivered.err().map(str::to_owned).or(fault) {
            self.lose(&mut state, &fault);
        }
        if state.calls.len() > 1 || longest.is_zero() {
            self.changed.notify_all();
        }
        state
    }

    /// Pings a quiet agent, and gives up on one that does not answer.
    fn watch_silence(&self, mut state: MutexGuard<State>, route: Route) {
        match state.pinged {
            Some(pinged) if pinged.elapsed() > self.silence / 4 * 3 => {
                self.lose(&mut state, &format!("it has not answered for {} seconds", self.silence.as_secs()));
            }
            // A writer that holds the stream watches it meanwhile.
            None if state.heard.elapsed() > self.silence / 4 && self.deferred.try_lock().is_ok() => {
                state.pinged = Some(Instant::now());
                drop(state);
                let _ = self.send_message(route, &ToAgent::Ping, &Cancel::new());
            }
            _ => {}
        }
    }

    fn lose(&self, state: &mut State, reason: &str) {
        state.lost.get_or_insert_with(|| format!("The connection was lost: {reason}"));
        let _ = self.stream.shutdown(Shutdown::Both);
        // Stopping ssh is what tells the other end.
        state.peer = None;
        self.changed.notify_all();
    }

    /// Tells the agent to clean up and end, and fails the calls in flight.
    pub fn hang_up(&self) {
        lock(&self.state).lost.get_or_insert_with(|| "The connection was closed".into());
        let _ = self.stream.shutdown(Shutdown::Write);
        self.changed.notify_all();
    }

    /// Ends ssh if no call is in flight, to save the round trip of a farewell. The agent cleans up all the same.
    pub fn leave_if_idle(&self) {
        let state = &mut *lock(&self.state);
        if let Some(peer) = state.peer.as_mut().filter(|_| state.calls.is_empty()) {
            peer.process.dismiss();
        }
    }

    /// After `hang_up` at `since`, waits for the agent to end.
    pub fn await_end(&self, since: Instant) {
        let mut state = lock(&self.state);
        // A caller that is reading gives the peer back within a tick. A lost link has none to give.
        if state.peer.is_none() && !state.calls.is_empty() {
            state = self
                .changed
                .wait_timeout_while(state, 2 * TICK, |state| state.peer.is_none())
                .unwrap_or_else(PoisonError::into_inner)
                .0;
        }
        let (peer, patience) = (state.peer.take(), state.longest_grace.saturating_add(STOPPING));
        drop(state);
        if let Some(mut peer) = peer {
            peer.drain(Deadline::after(patience.saturating_sub(since.elapsed())));
        }
    }
}

pub(crate) fn encode(frames: &mut Vec<u8>, route: Route, message: &ToAgent) -> Result<(), Failure> {
    wire::encode(frames, route, message)
        .map_err(|_| Failure::Agent("One call to the machine is larger than 576 MiB".into()))
}

fn farewell(peer: &mut Peer) -> String {
    peer.inbox.take(peer.inbox.unread().len());
    Some(peer.last_words()).filter(|words| !words.is_empty()).unwrap_or_else(|| "the agent ended".into())
}

impl State {
    fn check(&self, route: Route) -> Result<(), Failure> {
        let lost = self.lost.as_ref().or(self.routes[usize::from(route)].as_ref());
        lost.map_or(Ok(()), |reason| Err(Failure::Unreachable(reason.clone())))
    }

    fn deliver(&mut self, route: Route, message: FromAgent, size: usize) -> Result<(), &'static str> {
        let lost = self.routes.get_mut(usize::from(route)).ok_or("it sent a message from nowhere")?;
        match message {
            FromAgent::Gone(words) => {
                let words: String = words.chars().filter(|character| !character.is_control()).take(2000).collect();
                *lost = Some(
                    format!("The connection was lost: the agent of the become user ended. {words}").trim_end().into(),
                );
            }
            FromAgent::To { id, message } => {
                if let Some(mailbox) = self.calls.get_mut(&id).filter(|mailbox| mailbox.route == route) {
                    mailbox.weight += size + size_of::<Message>();
                    if mailbox.weight > 2 * FRAME_LIMIT {
                        return Err("it sent more than was asked for");
                    }
                    mailbox.messages.push_back(message);
                }
            }
            FromAgent::Pong | FromAgent::Hello(_) => {}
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
        let mut state = lock(&self.link.state);
        if let Some(message) = state.collect(self.id)? {
            return Ok(Some(message));
        }
        let mut state = self.link.read(state, longest);
        let message = state.collect(self.id)?;
        if message.is_none() {
            self.link.watch_silence(state, self.route);
        }
        Ok(message)
    }
}

impl Drop for Ticket<'_> {
    fn drop(&mut self) {
        lock(&self.link.state).calls.remove(&self.id);
    }
}
