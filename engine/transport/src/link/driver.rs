//! The task behind each link. It reads, writes what callers could not, pings, and resumes after a cut.

use std::fs::File;
use std::future::poll_fn;
use std::io;
use std::net::Shutdown;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::sync::{Arc, LazyLock};
use std::task::{Context, Poll};

use playbox_agent::lock;
use playbox_agent::remote::wire::Inbox;
use playbox_agent::remote::{Ledger, Peer};
use tokio::io::Interest;
use tokio::io::unix::AsyncFd;
use tokio::runtime::{Builder, Runtime};
use tokio::time::{Instant, Interval, MissedTickBehavior};

use super::resume::{Redial, Resumption};
use super::{OPEN, Phase, Shared};
use crate::Failure;

/// It starts with the first link, so a local run has none. It only moves bytes, which one thread does for many cores.
static RUNTIME: LazyLock<io::Result<Runtime>> = LazyLock::new(|| {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    // A login blocks a thread, and a cut may take every host at once.
    let mut builder = Builder::new_multi_thread();
    builder.worker_threads(cores.div_ceil(8)).max_blocking_threads(1 << 14).thread_name("playbox-links");
    builder.enable_io().enable_time().build()
});

/// Silence is counted in beats, not by the clock, so that the time for which we were suspended is not held against a host.
const BEATS: u32 = 8;
const PINGS: [u32; 2] = [2, 5];

/// Why a connection carries no more.
pub(super) enum Break {
    Closed,
    Silent,
    /// No other connection would do better.
    Fault(String),
}

pub(super) fn start(link: Arc<Shared>, peer: Peer, redial: Option<Redial>) -> Result<(), Failure> {
    let runtime = RUNTIME.as_ref().map_err(|error| Failure::Agent(format!("Could not start a thread: {error}")))?;
    let address = Arc::as_ptr(&link).addr();
    lock(&OPEN).insert(address, link.clone());
    runtime.spawn(async move {
        let reason = drive(&link, peer, redial).await;
        lock(&OPEN).remove(&address);
        let mut state = lock(&link.state);
        (state.phase, state.ledger) = (Phase::Ended, Ledger::default());
        link.lose(&mut state, format!("The connection was lost: {reason}"));
    });
    Ok(())
}

/// Runs the link to its end, and says what that was.
async fn drive(link: &Arc<Shared>, mut peer: Peer, redial: Option<Redial>) -> String {
    // Half a frame waits here for the next connection to bring the rest.
    let (mut inbox, mut resumption) = (Inbox::default(), redial.map(Resumption::new));
    loop {
        let cause = carry(link, &mut peer, &mut inbox).await.unwrap_or_else(|error| Break::Fault(error.to_string()));
        {
            let mut state = lock(&link.state);
            (state.stream, state.phase) = (None, Phase::Resuming);
        }
        let (is_silent, is_final) = (matches!(cause, Break::Silent), matches!(cause, Break::Fault(_)));
        let seconds = link.silence.as_secs();
        let reason = blocking(move || {
            let reason = match cause {
                Break::Closed => peer.last_words(),
                Break::Silent => format!("it has not answered for {seconds} seconds"),
                Break::Fault(reason) => reason,
            };
            // Before its input ends, which ssh would pass on as the controller's death.
            peer.process.dismiss();
            if reason.is_empty() { "the agent ended".into() } else { reason }
        })
        .await;
        let key = lock(&link.state).key.filter(|_| !is_final && !link.quit.is_cancelled());
        let Some((resumption, key)) = resumption.as_mut().zip(key) else { return reason };
        peer = match resumption.resume(link, key, is_silent).await {
            Ok(peer) => peer,
            Err(why) => return format!("{}. {why}", reason.trim_end_matches('.')),
        };
    }
}

/// Does work that blocks on a thread apart.
pub(super) async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    match tokio::task::spawn_blocking(work).await {
        Ok(value) => value,
        Err(error) => std::panic::resume_unwind(error.into_panic()),
    }
}

/// Serves the link over one connection.
async fn carry(link: &Shared, peer: &mut Peer, inbox: &mut Inbox) -> io::Result<Break> {
    let early = inbox.absorb(&mut peer.inbox);
    peer.inbox = Inbox::default();
    let voices = peer.voices().map(|voice| watch(voice, Interest::READABLE)).collect::<Result<_, _>>()?;
    let beat = (link.silence / BEATS).min(std::time::Duration::from_secs(3600));
    let mut beats = tokio::time::interval_at(Instant::now() + beat, beat);
    beats.set_missed_tick_behavior(MissedTickBehavior::Delay);
    let mut carrier = Carrier { link, peer, inbox, voices, beats, elapsed: 0, quiet: 0 };
    if let Err(cause) = carrier.deliver(early) {
        return Ok(cause);
    }
    let mut is_blocked = false;
    loop {
        // Room to write is watched only while it is needed, since each read by ssh would report it.
        let interest = if is_blocked { Interest::READABLE | Interest::WRITABLE } else { Interest::READABLE };
        let stream = watch(carrier.peer.stream.clone(), interest)?;
        let turn = poll_fn(|context| match carrier.poll(context, &stream, is_blocked) {
            Ok(now) if now == is_blocked => Poll::Pending,
            turn => Poll::Ready(turn),
        });
        match turn.await {
            Ok(now) => is_blocked = now,
            Err(cause) => return Ok(cause),
        }
    }
}

#[allow(unsafe_code)]
fn watch<T: AsRawFd + Into<OwnedFd>>(owner: Arc<T>, interest: Interest) -> io::Result<AsyncFd<Arc<T>>> {
    // SAFETY: it owns its descriptor, and nothing can close or replace that while it is shared.
    Ok(unsafe { AsyncFd::register_with_interest(owner, interest) }?)
}

type Stream = AsyncFd<Arc<UnixStream>>;

struct Carrier<'a> {
    link: &'a Shared,
    peer: &'a mut Peer,
    inbox: &'a mut Inbox,
    voices: Vec<AsyncFd<Arc<File>>>,
    beats: Interval,
    /// In beats: since the connection was made, and since the agent last showed life.
    elapsed: u32,
    quiet: u32,
}

impl Carrier<'_> {
    /// Does all that can be done without waiting, and says whether bytes are waiting for room.
    fn poll(&mut self, context: &mut Context, stream: &Stream, was_blocked: bool) -> Result<bool, Break> {
        self.hear(context);
        self.read(context, stream)?;
        while self.beats.poll_tick(context).is_ready() {
            self.beat()?;
        }
        let mut state = lock(&self.link.state);
        if self.link.quit.is_cancelled() {
            return Err(Break::Fault("it was closed".into()));
        }
        if !state.driver.as_ref().is_some_and(|waker| waker.will_wake(context.waker())) {
            state.driver = Some(context.waker().clone());
        }
        while was_blocked
            && state.is_blocked()
            && let Poll::Ready(Ok(mut ready)) = stream.poll_write_ready(context)
        {
            // An agent that takes a long upload is alive, though it has had nothing to say.
            if state.flush() {
                self.quiet = 0;
                self.link.changed.notify_all();
            }
            if state.is_blocked() {
                ready.clear_ready();
            }
        }
        if state.is_leaving && !state.is_blocked() {
            let _ = state.stream.take().map(|stream| stream.shutdown(Shutdown::Write));
        }
        Ok(state.is_blocked())
    }

    /// Keeps ssh's errors from filling up.
    fn hear(&mut self, context: &mut Context) {
        self.voices.retain(|voice| {
            while let Poll::Ready(ready) = voice.poll_read_ready(context) {
                match (self.peer.hear(), ready) {
                    (true, _) => {}
                    (false, Ok(mut ready)) if !ready.ready().is_read_closed() => ready.clear_ready(),
                    (false, _) => return false,
                }
            }
            true
        });
    }

    fn read(&mut self, context: &mut Context, stream: &Stream) -> Result<(), Break> {
        while let Poll::Ready(ready) = stream.poll_read_ready(context) {
            match (self.inbox.fill(&**stream.get_ref()), ready) {
                (Ok(count @ 1..), _) => self.deliver(count)?,
                (Err(error), Ok(mut ready)) if error.kind() == io::ErrorKind::WouldBlock => ready.clear_ready(),
                (Err(error), _) if error.kind() == io::ErrorKind::Interrupted => {}
                _ => return Err(Break::Closed),
            }
        }
        Ok(())
    }

    /// Hands out the messages that `count` more bytes have completed.
    fn deliver(&mut self, count: usize) -> Result<(), Break> {
        self.quiet = 0;
        let (mut arrived, mut callers) = (Vec::new(), Vec::new());
        let decoded = loop {
            match self.inbox.message() {
                Ok(Some(message)) => arrived.push(message),
                other => break other.map(drop).map_err(|error| error.to_string()),
            }
        };
        let mut state = lock(&self.link.state);
        let was_full = state.ledger.is_full();
        state.ledger.receive(count);
        let delivered = arrived.into_iter().try_for_each(|message| state.deliver(message, &mut callers));
        state.report(Ledger::OVERDUE);
        if state.flush() || was_full {
            self.link.changed.notify_all();
        }
        drop(state);
        callers.iter().for_each(std::thread::Thread::unpark);
        delivered.map_err(str::to_owned).and(decoded).map_err(Break::Fault)
    }

    fn beat(&mut self) -> Result<(), Break> {
        (self.elapsed, self.quiet) = (self.elapsed.wrapping_add(1), self.quiet + 1);
        if self.quiet > BEATS {
            return Err(Break::Silent);
        }
        let mut state = lock(&self.link.state);
        if PINGS.contains(&self.quiet) {
            state.ping();
        } else if self.elapsed.is_multiple_of(BEATS) {
            // An agent that does all the talking must hear from us too.
            state.report(0);
            state.push(&[]);
        }
        Ok(())
    }
}
