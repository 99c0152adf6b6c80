//! Logging in again after a cut, and finding the agent that was left there.

use std::future::poll_fn;
use std::sync::Arc;
use std::task::Poll;
use std::time::Duration;

use playbox_agent::lock;
use playbox_agent::remote::wire::{self, FromAgent, Inbox, Key, Patience, ToAgent};
use playbox_agent::remote::{Ledger, Peer, Stall, Watch};

use super::driver::blocking;
use super::{Phase, Shared};
use crate::{Cancel, Failure, ssh};

const FIRST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(3);

/// A path that lets a login through, and then breaks before anything moves, is given up on after this many cuts.
const MOST_FRUITLESS: u32 = 10;
/// A silence counts as this many, for the time that it takes.
const SILENCE_WEIGHT: u32 = 4;

const SHARED_JUMP_HOST: &str = "If the connection to its jump host is shared by ControlMaster, give that a \
    ServerAliveInterval, so that ssh drops it when it is dead. ";

type LogIn = dyn Fn(bool, &Cancel) -> Result<Peer, Failure> + Send + Sync;

/// Why a link has no new connection.
#[derive(Debug, thiserror::Error)]
pub(super) enum Lost {
    #[error("Its agent is gone, as after a reboot, so the task could not go on")]
    AgentGone,
    #[error("A new login failed. {0}")]
    Login(Failure),
    #[error("It did not come back within {0} seconds.{1}")]
    StayedAway(u64, String),
    #[error("Its agent has lost count of what it was sent")]
    Count,
    #[error("Each new login was lost in turn, before anything got through")]
    Fruitless,
}

/// How to make a link's connection again.
pub(crate) struct Redial {
    /// Starts a new agent by a new login. It is told if the last one fell silent.
    pub log_in: Arc<LogIn>,
    pub is_ssh: bool,
}

impl Redial {
    /// An agent outwaits a controller that has first to notice the silence, and then tries for all of its `effort`.
    pub(super) fn agents_patience(&self, silence: Duration) -> Patience {
        Patience {
            absence: silence.saturating_mul(3),
            silence: silence.saturating_mul(15),
            cut_closes_output: self.is_ssh,
        }
    }
}

/// How long the controller tries to get back.
fn effort(silence: Duration) -> Duration {
    (silence / 2).saturating_mul(3)
}

pub(super) struct Resumption {
    redial: Redial,
    /// How far the link had got at the last cut: the bytes received, and those confirmed.
    reached: (u64, u64),
    fruitless: u32,
}

impl Resumption {
    pub fn new(redial: Redial) -> Self {
        Self { redial, reached: (0, 0), fruitless: 0 }
    }

    /// Gives the link a new connection.
    pub async fn resume(&mut self, link: &Arc<Shared>, key: Key, was_silent: bool) -> Result<Peer, Lost> {
        let received = self.take_stock(link, was_silent)?;
        let (cancel, mut pause) = (link.quit.with_timeout(effort(link.silence)), FIRST_PAUSE);
        let mut last_failure = String::new();
        let (peer, delivered) = loop {
            let (log_in, attempt, silence) = (self.redial.log_in.clone(), cancel.clone(), link.silence);
            let is_last = lock(&link.state).is_leaving;
            match blocking(move || ask(log_in(was_silent, &attempt)?, key, received, silence, &attempt)).await {
                Ok(Some(resumed)) => break resumed,
                Ok(None) => return Err(Lost::AgentGone),
                Err(Failure::Unreachable(reason))
                    if !is_last && !ssh::REFUSALS.iter().any(|sign| reason.contains(sign)) =>
                {
                    last_failure = reason;
                }
                Err(Failure::TimedOut) => {}
                Err(failure) => return Err(Lost::Login(failure)),
            }
            if cancel.is_cancelled() {
                let seconds = effort(link.silence).as_secs();
                // ssh knows no port behind a jump host.
                let hint = if was_silent && last_failure.contains("UNKNOWN port") { SHARED_JUMP_HOST } else { "" };
                return Err(Lost::StayedAway(seconds, format!(" {hint}{last_failure}").trim_end().into()));
            }
            // Hosts that were cut together do not all come back at once.
            let _ = tokio::time::timeout(pause.mul_f32(0.5 + fastrand::f32()), leaving(link)).await;
            pause = LONGEST_PAUSE.min(2 * pause);
        };
        let mut state = lock(&link.state);
        if !state.ledger.rewind(delivered) {
            return Err(Lost::Count);
        }
        (state.stream, state.phase, state.has_resumed) = (Some(peer.stream.clone()), Phase::Connected, true);
        // Its answer shows that the connection works, however quiet the task is.
        if !state.is_leaving {
            state.ping();
        }
        link.changed.notify_all();
        Ok(peer)
    }

    /// Gives how much has been received, unless too many connections in a row have achieved nothing.
    fn take_stock(&mut self, link: &Shared, was_silent: bool) -> Result<u64, Lost> {
        let state = lock(&link.state);
        let (received, confirmed) = (state.ledger.received(), state.ledger.confirmed());
        // Pings are confirmed even if the agent behind a route never answers them.
        if received > self.reached.0 || confirmed >= self.reached.1 + Ledger::IN_PASSING || state.calls.is_empty() {
            self.fruitless = 0;
        }
        self.reached = (received, confirmed);
        self.fruitless += if was_silent { SILENCE_WEIGHT } else { 1 };
        match self.fruitless < MOST_FRUITLESS {
            true => Ok(received),
            false => Err(Lost::Fruitless),
        }
    }
}

/// Has a new agent pass its login to the old one. If that is still there, gives how much it has received.
fn ask(
    mut peer: Peer,
    key: Key,
    received: u64,
    patience: Duration,
    cancel: &Cancel,
) -> Result<Option<(Peer, u64)>, Failure> {
    let answer = |inbox: &mut Inbox| loop {
        match inbox.message()? {
            Some((0, FromAgent::Resumed(delivered), _)) => return Ok(Some(delivered)),
            Some(_) => {}
            None => return Ok(None),
        }
    };
    let mut watch = Watch { cancel, patience, answer: &mut |_| Ok(false) };
    let asked = peer.tell(&wire::frame(0, &ToAgent::Resume { key, received }), &mut watch);
    let delivered = asked.and_then(|()| peer.receive(&mut watch, answer)).map_err(|stall| {
        peer.process.dismiss();
        match stall {
            Stall::Cancelled => crate::error::interruption(cancel),
            Stall::Ended(_, words) | Stall::Silent(words) | Stall::Refused(words) | Stall::NoAgent(words) => {
                Failure::Unreachable(words)
            }
        }
    })?;
    Ok(delivered.map(|delivered| (peer, delivered)))
}

async fn leaving(link: &Shared) {
    poll_fn(|context| {
        let mut state = lock(&link.state);
        state.driver = Some(context.waker().clone());
        if state.is_leaving { Poll::Ready(()) } else { Poll::Pending }
    })
    .await;
}
