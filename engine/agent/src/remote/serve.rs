//! Answering the controller on standard input and output.
//!
//! Threads take turns to read. The one that reads a call also answers it, so no call waits for
//! another thread to wake, while the next thread goes on reading.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Write};
use std::net::Shutdown;
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Condvar, Mutex, mpsc};
use std::time::Duration;

use nix::sys::signal::{SigSet, Signal};

use super::bootstrap::{Offer, greeting};
use super::sources::Arriving;
use super::wire::{self, FromAgent, Inbox, Message, Piece, Route, ToAgent};
use super::{Peer, escalate, send};
use crate::protocol::{Become, Call, Error, ErrorKind, Reply, decode};
use crate::{Agent, Cancel, Session, lock};

/// How many threads wait for their turn to read, at most.
const SPARE_THREADS: usize = 3;
/// How long cleaning up may take, beyond the grace that programs were promised.
const CLEANUP: Duration = Duration::from_secs(10);

/// Serves until the controller goes away or a signal says to stop, then cleans up and exits.
pub fn serve() -> io::Result<std::convert::Infallible> {
    let signals = SigSet::from_iter([Signal::SIGTERM, Signal::SIGHUP, Signal::SIGINT]);
    // With SIGXFSZ blocked, a write past `ulimit -f` fails like any other.
    (signals | Signal::SIGXFSZ).thread_block()?;
    let unbuffered = |stream: &dyn AsFd| stream.as_fd().try_clone_to_owned().map(File::from);
    let server: &'static Server = Box::leak(Box::new(Server {
        agent: Arc::new(Agent::new(".".into())),
        input: Mutex::new((unbuffered(&io::stdin())?, Inbox::default())),
        output: Mutex::new(unbuffered(&io::stdout())?),
        idle: AtomicUsize::new(1),
        state: Mutex::default(),
        finished: Condvar::new(),
    }));
    let mut hello = greeting();
    wire::encode(&mut hello, 0, &FromAgent::Hello((**server.agent.info()).clone()))?;
    server.write(&hello);
    std::thread::Builder::new().spawn(|| server.work())?;
    let _ = signals.wait();
    server.shut_down()
}

struct Server {
    agent: Arc<Agent>,
    input: Mutex<(File, Inbox)>,
    output: Mutex<File>,
    /// The threads that are reading, or waiting to.
    idle: AtomicUsize,
    state: Mutex<State>,
    finished: Condvar,
}

#[derive(Default)]
struct State {
    sessions: HashMap<u32, Arc<Session>>,
    calls: HashMap<u32, (Cancel, Option<mpsc::Sender<Piece>>)>,
    routes: HashMap<Route, Arc<UnixStream>>,
    /// The jobs under way.
    busy: usize,
    longest_grace: Duration,
    closing: bool,
}

type Job = Box<dyn FnOnce(&'static Server) + Send>;

impl Server {
    fn work(&'static self) {
        loop {
            let Ok(job) = self.next_job() else { self.shut_down() };
            if self.idle.fetch_sub(1, Ordering::SeqCst) == 1
                && std::thread::Builder::new().spawn(|| self.work()).is_ok()
            {
                self.idle.fetch_add(1, Ordering::SeqCst);
            }
            self.perform(job);
            if self.idle.fetch_add(1, Ordering::SeqCst) >= SPARE_THREADS {
                self.idle.fetch_sub(1, Ordering::SeqCst);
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
    fn next_job(&self) -> io::Result<Job> {
        let (input, inbox) = &mut *lock(&self.input);
        loop {
            match inbox.frame()? {
                Some((0, bytes)) => {
                    if let Some(job) = self.accept(decode(bytes).map_err(io::Error::other)?) {
                        return Ok(job);
                    }
                }
                Some((route, bytes)) => {
                    let stream = lock(&self.state).routes.get(&route).cloned();
                    // Its relay reports an agent that has ended.
                    let _ = stream.map(|stream| send(&stream, &wire::reframe(0, bytes), |_| false));
                }
                None => match inbox.fill(&*input) {
                    Ok(0) => return Err(io::ErrorKind::UnexpectedEof.into()),
                    Err(error) if error.kind() != io::ErrorKind::Interrupted => return Err(error),
                    _ => {}
                },
            }
        }
    }

    fn accept(&self, message: ToAgent) -> Option<Job> {
        let mut state = lock(&self.state);
        let job: Job = match message {
            ToAgent::Begin { session, settings } => {
                state.sessions.insert(session, Arc::new(Session::new(self.agent.clone(), settings)));
                return None;
            }
            ToAgent::Piece { id, piece } => {
                let _ = state.calls.get(&id)?.1.as_ref()?.send(piece);
                return None;
            }
            ToAgent::Cancel { id } => {
                state.calls.get(&id)?.0.cancel();
                return None;
            }
            ToAgent::End { session } => {
                let session = state.sessions.remove(&session).filter(|session| session.holds_anything())?;
                Box::new(move |_| drop(session))
            }
            ToAgent::Call { id, session, call } => {
                let (session, cancel) = (state.sessions.get(&session)?.clone(), Cancel::new());
                let (sender, pieces) = mpsc::channel();
                state.calls.insert(id, (cancel.clone(), Some(sender)));
                state.longest_grace = state.longest_grace.max(call.grace().unwrap_or_default());
                Box::new(move |server| server.answer(id, &session, call, pieces, &cancel))
            }
            ToAgent::Leave => {
                let _ = rustix::process::kill_process(rustix::process::getpid(), rustix::process::Signal::TERM);
                return None;
            }
            ToAgent::Ping => Box::new(|server| server.say(0, &FromAgent::Pong)),
            ToAgent::Become { id, route, escalation, patience } => {
                let cancel = self.agent.closing.child();
                state.calls.insert(id, (cancel.clone(), None));
                Box::new(move |server| server.escalate(id, route, &escalation, patience, &cancel))
            }
        };
        state.busy += 1;
        Some(job)
    }

    fn answer(&self, id: u32, session: &Session, call: Call, pieces: mpsc::Receiver<Piece>, cancel: &Cancel) {
        let tell = |message| self.say(0, &FromAgent::To { id, message });
        let credit = |bytes| tell(Message::Credit(bytes));
        let reply = session.call(
            call,
            &mut Arriving::new(pieces, cancel, &credit),
            &mut |event| tell(Message::Live(event)),
            cancel,
        );
        lock(&self.state).calls.remove(&id);
        // A call that the agent's own end cut short is the loss of the connection, to its caller.
        if reply == Reply::Cancelled && !cancel.is_cancelled() {
            return;
        }
        let mut bytes = Vec::new();
        match wire::encode(&mut bytes, 0, &FromAgent::To { id, message: Message::Reply(reply) }) {
            Ok(()) => self.write(&bytes),
            Err(_) => tell(Message::Reply(Reply::Failed(Error::new(
                ErrorKind::TooLarge,
                "The answer to one call is larger than 576 MiB",
            )))),
        }
    }

    /// Starts another agent, and then passes its frames on for as long as it lives.
    fn escalate(&self, id: u32, route: Route, escalation: &Become, patience: Duration, cancel: &Cancel) {
        let tell = |result| self.say(0, &FromAgent::To { id, message: Message::Became(result) });
        let started = escalate::start_agent(escalation, &[Offer::own()], None, patience, cancel);
        let mut state = lock(&self.state);
        state.calls.remove(&id);
        let (mut peer, info) = match started {
            Ok(_) if state.closing => return drop(state),
            Ok(started) => started,
            Err(stall) => {
                drop(state);
                return tell(Err(stall));
            }
        };
        state.routes.insert(route, peer.stream.clone());
        drop(state);
        tell(Ok(info));
        let words = self.relay(&mut peer, route).map_or_else(|error| error.to_string(), |()| peer.last_words());
        lock(&self.state).routes.remove(&route);
        self.say(route, &FromAgent::Gone(words));
    }

    /// The route is stamped here, so that a less trusted user's agent cannot speak for another.
    fn relay(&self, peer: &mut Peer, route: Route) -> io::Result<()> {
        while !peer.has_ended() {
            peer.listen(Duration::from_secs(3600), false);
            while let Some((_, bytes)) = peer.inbox.frame()? {
                self.write(&wire::reframe(route, bytes));
            }
        }
        Ok(())
    }

    fn say(&self, route: Route, message: &FromAgent) {
        let mut bytes = Vec::new();
        if wire::encode(&mut bytes, route, message).is_ok() {
            self.write(&bytes);
        }
    }

    fn write(&self, bytes: &[u8]) {
        // If the controller is gone, the reading thread finds out.
        let _ = lock(&self.output).write_all(bytes);
    }

    fn shut_down(&'static self) -> ! {
        self.agent.close();
        let mut state = lock(&self.state);
        state.closing = true;
        // Calls that wait for more of a source end when its sender does.
        state.calls.values_mut().for_each(|(_, pieces)| *pieces = None);
        for stream in state.routes.values() {
            let _ = stream.shutdown(Shutdown::Write);
        }
        for session in std::mem::take(&mut state.sessions)
            .into_values()
            .filter(|session| session.holds_anything() || Arc::strong_count(session) > 1)
        {
            let end: Job = Box::new(move |_| drop(session));
            state.busy += usize::from(std::thread::Builder::new().spawn(|| self.perform(end)).is_ok());
        }
        // The grace of a program under `become` is known only to its own agent, which bounds the wait itself.
        let patience = state.longest_grace.saturating_add(CLEANUP);
        let state = self
            .finished
            .wait_while(state, |state| !state.routes.is_empty())
            .unwrap_or_else(std::sync::PoisonError::into_inner);
        drop(self.finished.wait_timeout_while(state, patience, |state| state.busy > 0));
        std::process::exit(0)
    }
}
