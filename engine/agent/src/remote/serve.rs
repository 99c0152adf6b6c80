//! Answering the controller on standard input and output.
//!
//! Threads take turns to read. The one that reads a call also answers it, so no call waits for
//! another thread to wake, while the next thread goes on reading.

mod ending;
mod routes;

use std::collections::{HashMap, HashSet};
use std::io;
use std::os::unix::net::UnixStream;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Condvar, Mutex, mpsc};
use std::time::Duration;

use nix::sys::signal::{SigSet, Signal};

use self::ending::Ending;
use self::routes::Awaited;
use super::bootstrap::greeting;
use super::job::{self, Keeping};
use super::line::{self, Input, Output};
use super::sources::Arriving;
use super::wire::{self, Culprit, FromAgent, Message, Piece, Route, ToAgent};
use crate::protocol::posix::Progress;
use crate::protocol::{Call, Error, ErrorKind, Handle, Reply, decode};
use crate::{Agent, Cancel, Session, lock};

/// How many threads wait for their turn to read, at most.
const SPARE_THREADS: usize = 3;

/// Serves until the controller leaves, stays away or a signal says to stop, then cleans up and exits.
pub fn serve() -> io::Result<std::convert::Infallible> {
    let signals = SigSet::from_iter([Signal::SIGTERM, Signal::SIGINT]);
    // With SIGXFSZ blocked, a write past `ulimit -f` fails like any other. SIGHUP is only a lost link.
    (signals | Signal::SIGXFSZ | Signal::SIGHUP).thread_block()?;
    let (agent, mut hello) = (Arc::new(Agent::of_process()), greeting());
    wire::encode(&mut hello, 0, &FromAgent::Hello((**agent.info()).clone()))?;
    let (input, output) = line::open(hello)?;
    let server: &'static Server = Box::leak(Box::new(Server {
        agent,
        input: Mutex::new(input),
        output,
        forwarding: Mutex::default(),
        idle: AtomicUsize::new(1),
        state: Mutex::default(),
        finished: Condvar::new(),
    }));
    std::thread::Builder::new().spawn(|| server.work())?;
    let _ = signals.wait();
    server.end(Ending::Signalled)
}

struct Server {
    agent: Arc<Agent>,
    input: Mutex<Input>,
    output: Output,
    /// Held while a frame goes to another agent.
    forwarding: Mutex<()>,
    /// The threads that are reading, or waiting to.
    idle: AtomicUsize,
    state: Mutex<State>,
    finished: Condvar,
}

#[derive(Default)]
struct State {
    sessions: HashMap<u32, Begun>,
    calls: HashMap<u32, Pending>,
    routes: HashMap<Route, Arc<UnixStream>>,
    awaited: HashMap<Route, Awaited>,
    /// The sessions that this agent is not fresh enough for.
    outdated: HashSet<u32>,
    /// The jobs under way.
    busy: usize,
    longest_grace: Duration,
    closing: bool,
}

struct Begun {
    session: Arc<Session>,
    is_detached: bool,
    /// Those of its children that change the machine.
    changing_children: Vec<Handle>,
    /// The file of the `async` job that runs for as long as the session lasts.
    claim: Option<std::fs::File>,
}

/// A call in flight.
#[derive(Default)]
struct Pending {
    cancel: Cancel,
    pieces: Option<mpsc::Sender<Piece>>,
    is_detached: bool,
    /// Whether it runs a program that changes the machine.
    changes: bool,
}

type Job = Box<dyn FnOnce(&'static Server) + Send>;

impl Server {
    fn work(&'static self) {
        loop {
            let job = self.next_job();
            // Each step is one update, or a burst of calls that block could leave no thread to read.
            let count = |step: fn(usize) -> Option<usize>| {
                self.idle.fetch_update(Ordering::SeqCst, Ordering::SeqCst, step).is_ok()
            };
            // The last reader hands its place in the count to a new thread.
            if !count(|idle| (idle > 1).then(|| idle - 1)) && std::thread::Builder::new().spawn(|| self.work()).is_err()
            {
                self.idle.fetch_sub(1, Ordering::SeqCst);
            }
            self.perform(job);
            if !count(|idle| (idle < SPARE_THREADS).then_some(idle + 1)) {
                return;
            }
        }
    }

    fn perform(&'static self, job: Job) {
        job(self);
        let mut state = lock(&self.state);
        state.busy -= 1;
        if state.closing {
            self.finished.notify_all();
        }
    }

    /// Reads until a message needs work that may block.
    fn next_job(&'static self) -> Job {
        let input = &mut *lock(&self.input);
        let ending = loop {
            let message = match input.inbox.frame() {
                Ok(Some((0, bytes))) => decode(bytes),
                Ok(Some((route, bytes))) => {
                    self.pass(route, bytes);
                    continue;
                }
                Ok(None) => match input.fill(&self.output) {
                    true => continue,
                    false => break Ending::Abandoned,
                },
                Err(_) => break Ending::Abandoned,
            };
            match message {
                Ok(ToAgent::Ping) => self.output.answer_ping(),
                Ok(ToAgent::Received(count)) => self.output.confirm(count),
                Ok(ToAgent::Await(patience)) => input.set_patience(patience, &self.output),
                Ok(ToAgent::Resume { key, received }) => {
                    input.pass_on(&key, received, &self.output);
                    break Ending::Left;
                }
                Ok(ToAgent::Dismiss(route)) => self.dismiss(route),
                Ok(ToAgent::Leave) => break Ending::Left,
                Ok(message) => match self.accept(message) {
                    Some(job) => return job,
                    None => continue,
                },
                Err(_) => break Ending::Abandoned,
            }
        };
        input.shut_door();
        self.end(ending)
    }

    fn accept(&self, message: ToAgent) -> Option<Job> {
        let is_fresh = match &message {
            ToAgent::Begin { settings, .. } => self.agent.is_fresh(settings.freshness),
            ToAgent::Vouch { freshness, .. } => self.agent.is_fresh(*freshness),
            _ => true,
        };
        let mut state = lock(&self.state);
        let job: Job = match message {
            ToAgent::Begin { session, .. } | ToAgent::Vouch { session, .. } if !is_fresh => {
                state.outdated.insert(session);
                return None;
            }
            ToAgent::Call { id, session, .. } if state.outdated.contains(&session) => {
                let message = Message::Outdated(Culprit::Called);
                Box::new(move |server| server.say(0, &FromAgent::To { id, message }))
            }
            ToAgent::Begin { session: number, settings } => {
                let is_detached = settings.detached;
                let session = Arc::new(Session::new(self.agent.clone(), settings));
                state
                    .sessions
                    .insert(number, Begun { session, is_detached, changing_children: Vec::new(), claim: None });
                return None;
            }
            ToAgent::Piece { id, piece } => {
                let _ = state.calls.get(&id)?.pieces.as_ref()?.send(piece);
                return None;
            }
            ToAgent::Cancel { id } => {
                state.calls.get(&id)?.cancel.cancel();
                return None;
            }
            ToAgent::End { session } => {
                let session = state.sessions.remove(&session).filter(|begun| begun.session.holds_anything())?;
                Box::new(move |_| drop(session))
            }
            ToAgent::Call { id, session: number, call, limit } => {
                let Begun { session, is_detached, .. } = state.sessions.get(&number)?;
                let (session, is_detached, changes) = (session.clone(), *is_detached, call.runs_changing_program());
                let cancel = limit.map_or_else(Cancel::new, |limit| Cancel::new().with_timeout(limit));
                let (sender, pieces) = mpsc::channel();
                state.calls.insert(id, Pending { cancel: cancel.clone(), pieces: Some(sender), is_detached, changes });
                state.longest_grace = state.longest_grace.max(call.grace().unwrap_or_default());
                Box::new(move |server| server.answer(id, (number, &session), call, pieces, &cancel))
            }
            ToAgent::Job { id, session, file, request } => {
                let cancel = self.agent.host.closing.child();
                state.calls.insert(id, Pending { cancel: cancel.clone(), ..Pending::default() });
                Box::new(move |server| server.answer_for_job(id, session, &file, request, &cancel))
            }
            ToAgent::Ping
            | ToAgent::Leave
            | ToAgent::Vouch { .. }
            | ToAgent::Dismiss(_)
            | ToAgent::Await(_)
            | ToAgent::Resume { .. }
            | ToAgent::Received(_) => {
                return None;
            }
            ToAgent::BecomeAgain { route, escalation, patience, info } => {
                state.awaited.insert(route, Awaited::Starting(Vec::new()));
                Box::new(move |server| server.escalate_again(route, &escalation, patience, &info))
            }
            ToAgent::Become { id, route, escalation, patience } => {
                let cancel = self.agent.host.closing.child();
                state.calls.insert(id, Pending { cancel: cancel.clone(), ..Pending::default() });
                Box::new(move |server| server.escalate(id, route, &escalation, patience, &cancel))
            }
        };
        state.busy += 1;
        Some(job)
    }

    fn answer(
        &self,
        id: u32,
        (number, session): (u32, &Session),
        call: Call,
        pieces: mpsc::Receiver<Piece>,
        cancel: &Cancel,
    ) {
        let tell = |message| self.say(0, &FromAgent::To { id, message });
        let credit = |bytes| tell(Message::Credit(bytes));
        let reply = session.call(
            call,
            &mut Arriving::new(pieces, cancel, &credit),
            &mut |event| tell(Message::Live(event)),
            cancel,
        );
        let mut state = lock(&self.state);
        if let Some(Pending { changes: true, .. }) = state.calls.remove(&id)
            && let Reply::Opened(child) | Reply::Progress(Progress { child, status: None, .. }) = &reply
            && let Some(begun) = state.sessions.get_mut(&number)
        {
            begun.changing_children.push(*child);
        }
        drop(state);
        let mut bytes = Vec::new();
        match wire::encode(&mut bytes, 0, &FromAgent::To { id, message: Message::Reply(reply) }) {
            Ok(()) => self.output.write(&bytes),
            Err(_) => tell(Message::Reply(Reply::Failed(Error::new(
                ErrorKind::TooLarge,
                "The answer to one call is larger than 576 MiB",
            )))),
        }
    }

    fn answer_for_job(&self, id: u32, session: u32, file: &str, request: job::Request, cancel: &Cancel) {
        let mut claim = None;
        let report = job::answer(file, request, Keeping::Process, &mut claim, cancel);
        let mut state = lock(&self.state);
        state.calls.remove(&id);
        if let Some(begun) = state.sessions.get_mut(&session) {
            begun.claim = claim;
        }
        drop(state);
        self.say(0, &FromAgent::To { id, message: Message::Job(report) });
    }

    fn say(&self, route: Route, message: &FromAgent) {
        let mut bytes = Vec::new();
        if wire::encode(&mut bytes, route, message).is_ok() {
            self.output.write(&bytes);
        }
    }
}
