//! The agent's end of a link: one stream of bytes each way, over however many logins it takes.

use std::fs::File;
use std::io::{self, Write};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags};

use super::Ledger;
use super::rendezvous::{self, Door};
use super::wire::{self, FromAgent, Inbox, Key, Patience};
use crate::wait::{self, Deadline};
use crate::{TICK, lock};

/// Until the controller has spoken. It may never have heard the hello, and then will not come back.
const UNADDRESSED: Patience =
    Patience { absence: Duration::from_secs(10), silence: Duration::from_secs(600), cut_closes_output: false };
/// How far apart a cut may close the input and the output.
const CLOSING: Duration = Duration::from_millis(200);
/// How long a controller that seems dead has to show otherwise.
const DOUBT: Duration = Duration::from_secs(3);
/// How often a message that is slow to arrive is reported on, which shows that the link is alive.
const REASSURANCE: Duration = Duration::from_millis(500);

/// A new login's input and output.
pub(super) struct Visit {
    pub input: File,
    pub output: File,
    /// How much the controller has.
    pub received: u64,
    /// To the process that keeps the login open, which ends when this is closed.
    pub usher: UnixStream,
}

/// The reading half, for one thread at a time. That thread never waits to write, so it is free to take a visit.
pub(super) struct Input {
    pub inbox: Inbox,
    file: Option<File>,
    door: Option<Door>,
    usher: Option<UnixStream>,
    patience: Option<Patience>,
    /// When the controller is given up on.
    deadline: Deadline,
    reassured: Instant,
}

/// The writing half.
pub(super) struct Output {
    state: Mutex<Outgoing>,
    room: Condvar,
}

struct Outgoing {
    file: Option<Arc<File>>,
    ledger: Ledger,
    is_closed: bool,
    /// Whether the controller would come back for an agent that ended without a word.
    owes_farewell: bool,
}

/// Takes over the standard input and output, and begins with `hello`.
pub(super) fn open(mut hello: Vec<u8>) -> io::Result<(Input, Output)> {
    let unbuffered = |stream: &dyn AsFd| stream.as_fd().try_clone_to_owned().map(File::from);
    let (input, mut output, door) = (unbuffered(&io::stdin())?, unbuffered(&io::stdout())?, Door::open().ok());
    // In one write, so that a controller which has the hello has the key too.
    let (key, mut ledger) = (door.as_ref().map(|door| wire::frame(0, &FromAgent::Key(door.key))), Ledger::default());
    ledger.push(&key.unwrap_or_default());
    ledger.flush(&mut hello)?;
    output.write_all(&hello)?;
    for stream in [&input, &output] {
        rustix::io::ioctl_fionbio(stream, true)?;
    }
    let outgoing = Outgoing { file: Some(Arc::new(output)), ledger, is_closed: false, owes_farewell: false };
    let input = Input {
        inbox: Inbox::default(),
        file: Some(input),
        patience: door.is_some().then_some(UNADDRESSED),
        door,
        usher: None,
        deadline: Deadline::after(UNADDRESSED.silence),
        reassured: Instant::now(),
    };
    Ok((input, Output { state: Mutex::new(outgoing), room: Condvar::new() }))
}

impl Input {
    /// Waits for more bytes, through any cut. Says whether they came before the controller was given up on.
    pub fn fill(&mut self, output: &Output) -> bool {
        loop {
            if self.wait(output) && self.take_visit(output) {
                continue;
            }
            match self.file.as_ref().map(|file| self.inbox.fill(file)) {
                Some(Ok(count @ 1..)) => {
                    self.note_arrival(count, output);
                    return true;
                }
                Some(Err(error)) if wait::is_transient(&error) => {}
                Some(_) => self.lose(output),
                None => {}
            }
            if self.deadline.passed() {
                return false;
            }
        }
    }

    /// Sends what is behind meanwhile. Says whether someone is at the door.
    fn wait(&self, output: &Output) -> bool {
        let blocked = lock(&output.state).flush();
        let mut descriptors = Vec::with_capacity(3);
        descriptors.extend(self.door.iter().map(|door| PollFd::new(door, PollFlags::IN)));
        descriptors.extend(self.file.iter().map(|file| PollFd::new(file, PollFlags::IN)));
        descriptors.extend(blocked.iter().map(|file| PollFd::new(file, PollFlags::OUT)));
        let _ = wait::poll(&mut descriptors, self.deadline.within(Duration::from_secs(3600)));
        self.door.is_some() && !descriptors[0].revents().is_empty()
    }

    fn note_arrival(&mut self, count: usize, output: &Output) {
        self.restart_deadline();
        let is_partial = self.inbox.unread().len() > count;
        let is_slow = is_partial && self.reassured.elapsed() > REASSURANCE;
        if is_slow || !is_partial {
            self.reassured = Instant::now();
        }
        let mut state = lock(&output.state);
        state.ledger.receive(count);
        state.report(if is_slow { 1 } else { Ledger::OVERDUE });
    }

    fn restart_deadline(&mut self) {
        self.deadline = self.patience.map_or(Deadline::NEVER, |patience| Deadline::after(patience.silence));
    }

    fn lose(&mut self, output: &Output) {
        let file = lock(&output.state).file.take();
        let is_open = |file: &Arc<File>| matches!(wait::ready(file, PollFlags::empty(), CLOSING), Ok(false));
        self.deadline = Deadline::after(match self.patience {
            None => Duration::ZERO,
            Some(patience) if patience.cut_closes_output && file.as_ref().is_some_and(is_open) => DOUBT,
            Some(patience) => patience.absence,
        });
        (self.file, self.usher) = (None, None);
    }

    fn take_visit(&mut self, output: &Output) -> bool {
        let Some(mut visit) = self.door.as_ref().and_then(Door::admit) else { return false };
        let mut state = lock(&output.state);
        if state.is_closed || !state.ledger.rewind(visit.received) {
            return false;
        }
        // A login that has broken already shows that at the first read.
        let _ = visit.usher.write_all(&[1]);
        let _ = visit.output.write_all(&wire::frame(0, &FromAgent::Resumed(Some(state.ledger.received()))));
        state.file = Some(Arc::new(visit.output));
        output.room.notify_all();
        (self.file, self.usher) = (Some(visit.input), Some(visit.usher));
        self.restart_deadline();
        true
    }

    pub fn set_patience(&mut self, patience: Option<Patience>, output: &Output) {
        self.patience = patience.filter(|_| self.door.is_some());
        self.door.take_if(|_| patience.is_none());
        self.restart_deadline();
        let mut state = lock(&output.state);
        (state.ledger.forgets, state.owes_farewell) = (patience.is_none(), patience.is_some());
    }

    /// Lends this login to the agent that gave `key`, for as long as that wants it.
    pub fn pass_on(&mut self, key: &Key, received: u64, output: &Output) {
        self.shut_door();
        let file = lock(&output.state).file.take();
        if let (Some(input), Some(file)) = (&self.file, file)
            && rendezvous::usher(key, received, [input, &file]).is_err()
        {
            let _ = (&*file).write_all(&wire::frame(0, &FromAgent::Resumed(None)));
        }
    }

    pub fn shut_door(&mut self) {
        self.door = None;
    }
}

impl Output {
    /// Sends `frames`, or keeps them for the controller's return. Waits while too much is kept.
    pub fn write(&self, frames: &[u8]) {
        let mut state = lock(&self.state);
        while state.ledger.is_full() && !state.is_closed {
            state = self.room.wait_timeout(state, TICK).unwrap_or_else(PoisonError::into_inner).0;
        }
        if !state.is_closed {
            state.report(Ledger::IN_PASSING);
            state.ledger.push(frames);
        }
        while !state.is_closed
            && let Some(file) = state.flush()
        {
            drop(state);
            let _ = wait::ready(&file, PollFlags::OUT, TICK);
            state = lock(&self.state);
        }
    }

    /// Sends a short message without waiting, as the reading thread must.
    pub fn post(&self, frame: &[u8]) {
        let mut state = lock(&self.state);
        state.ledger.push(frame);
        state.flush();
    }

    /// For the reading thread, which sends it before its next wait.
    pub fn answer_ping(&self) {
        let mut state = lock(&self.state);
        state.report(1);
        state.ledger.push(&wire::frame(0, &FromAgent::Pong));
        state.ledger.trim();
    }

    pub fn confirm(&self, count: u64) {
        lock(&self.state).ledger.confirm(count);
        self.room.notify_all();
    }

    /// Discards whatever is written from now on.
    pub fn close(&self) {
        lock(&self.state).is_closed = true;
        self.room.notify_all();
    }

    /// Tells the controller that the end which follows is no cut.
    pub fn say_farewell(&self) {
        let mut state = lock(&self.state);
        if std::mem::take(&mut state.owes_farewell) {
            state.ledger.push(&wire::frame(0, &FromAgent::Gone(String::new())));
            state.flush();
        }
    }
}

impl Outgoing {
    /// Gives the file, if it has yet to take the rest.
    fn flush(&mut self) -> Option<Arc<File>> {
        if self.ledger.flush(&**self.file.as_ref()?).is_err() {
            // The reading thread finds out what became of the controller.
            self.file = None;
        }
        self.file.as_ref().filter(|_| self.ledger.unwritten() > 0).cloned()
    }

    fn report(&mut self, least: u64) {
        if let Some(count) = self.ledger.receipt(least) {
            self.ledger.push(&wire::frame(0, &FromAgent::Received(count)));
        }
    }
}
