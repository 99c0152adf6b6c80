//! Reads that are fetched ahead of their tasks, to hide a far machine's latency.
//!
//! A task is tried on a machine that only notes what it is asked. The notes are fetched in one round
//! trip, and the real tasks then find their answers here. Anything that could change an answer, on
//! any machine, ends the epoch in which those answers hold.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use playbox_agent::lock;
use playbox_agent::protocol::{Call, Reply, SessionSettings, decode};
use serde_bytes::ByteBuf;

use crate::{Become, Cancel, Failure, Machine};

/// Below this round trip, trying a task costs about what it saves.
const FAR: Duration = Duration::from_millis(3);

/// How long each other host keeps a core busy with a task. That time fills the wait, and trials would add to it.
const TURN: Duration = Duration::from_micros(800);

/// An answer is not used after this long, since others change the machine too.
const LIFETIME: Duration = Duration::from_secs(5);

/// For which machines reads are fetched ahead.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Prefetching {
    /// Those that have proved slow to answer.
    #[default]
    Auto,
    Always,
    Never,
}

impl std::str::FromStr for Prefetching {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text {
            "auto" => Ok(Self::Auto),
            "always" => Ok(Self::Always),
            "never" => Ok(Self::Never),
            _ => Err("use auto, always or never"),
        }
    }
}

/// Counts the stretches of a run in which nothing changed anywhere.
#[derive(Default)]
pub(crate) struct Epochs {
    number: AtomicU64,
    disturbances: AtomicU64,
}

/// While one exists, nothing that was fetched is used. Nor is it afterwards.
#[must_use = "without a binding it only ends the epoch: say so with `drop`"]
pub struct Disturbance(Arc<Epochs>);

impl Epochs {
    pub fn disturb(self: &Arc<Self>) -> Disturbance {
        self.disturbances.fetch_add(1, SeqCst);
        self.number.fetch_add(1, SeqCst);
        Disturbance(self.clone())
    }

    /// It is `None` during a disturbance.
    pub fn current(&self) -> Option<u64> {
        let number = self.number.load(SeqCst);
        (self.disturbances.load(SeqCst) == 0).then_some(number)
    }
}

impl Drop for Disturbance {
    fn drop(&mut self) {
        self.0.number.fetch_add(1, SeqCst);
        self.0.disturbances.fetch_sub(1, SeqCst);
    }
}

/// What one login has fetched, and how far away it is.
#[derive(Default)]
pub(crate) struct Prefetched {
    /// The quickest round trip, and how many there have been.
    quickest: Mutex<Option<(Duration, u32)>>,
    answers: Mutex<Option<Answers>>,
}

struct Answers {
    escalation: Option<Become>,
    epoch: u64,
    since: Instant,
    /// It is `None` for a request that the agent would not answer ahead.
    replies: HashMap<ByteBuf, Option<ByteBuf>>,
}

impl Prefetched {
    pub fn note_round_trip(&self, time: Duration) {
        let mut quickest = lock(&self.quickest);
        *quickest = Some(quickest.map_or((time, 1), |(least, count)| (least.min(time), count.saturating_add(1))));
    }

    /// In a crowd, an answer also waits for the work of others, so it takes more answers to tell.
    pub fn is_far(&self, rivals: u32) -> bool {
        lock(&self.quickest).is_some_and(|(time, count)| time >= FAR + TURN * rivals && count > rivals.min(30) / 3)
    }
}

/// What the tasks that are tried on a machine would have asked of it.
#[derive(Default)]
pub struct Trial {
    wanted: Mutex<Vec<ByteBuf>>,
    missed: AtomicBool,
    disturbing: AtomicBool,
}

/// How far a task got in a trial.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Tried {
    /// To a read that has yet to be fetched.
    Missed,
    /// To something that will end the epoch, so that reading for later tasks is in vain.
    Disturbing,
    /// As far as it can.
    Ended,
}

impl Trial {
    /// How far the last task got.
    pub fn take(&self) -> Tried {
        match (self.missed.swap(false, SeqCst), self.disturbing.swap(false, SeqCst)) {
            (_, true) => Tried::Disturbing,
            (true, _) => Tried::Missed,
            _ => Tried::Ended,
        }
    }
}

impl Machine {
    /// `rivals` is how many other hosts work at the same time, for each core.
    pub fn wants_prefetching(&self, rivals: u32) -> bool {
        match self.login.shared.prefetching {
            Prefetching::Auto => self.login.prefetched.is_far(rivals),
            prefetching => prefetching == Prefetching::Always,
        }
    }

    /// The same machine, except that no call reaches it: each is answered from what was fetched, or ends its task.
    pub fn on_trial(&self, trial: &Arc<Trial>) -> Self {
        Self { trial: Some(trial.clone()), ..self.clone() }
    }

    pub fn is_trial(&self) -> bool {
        self.trial.is_some()
    }

    pub fn forget_prefetched(&self) {
        *lock(&self.login.prefetched.answers) = None;
    }

    /// Fetches what a trial has noted since the last time. Gives whether there was anything, and it came.
    pub fn prefetch(&self, trial: &Trial, cancel: &Cancel) -> bool {
        let wanted = std::mem::take(&mut *lock(&trial.wanted));
        let Some(epoch) = self.login.shared.epochs.current().filter(|_| !wanted.is_empty()) else { return false };
        let since = Instant::now();
        // Whatever went wrong will go wrong again for the real task, which reports it.
        let Ok(replies) = self.session(SessionSettings::default(), cancel.clone()).prefetch(wanted.clone()) else {
            return false;
        };
        let mut answers = lock(&self.login.prefetched.answers);
        let escalation = self.settings.escalation.clone();
        answers.take_if(|answers| answers.epoch != epoch || answers.escalation != escalation);
        let answers = answers.get_or_insert_with(|| Answers { escalation, epoch, since, replies: HashMap::new() });
        answers.replies.extend(wanted.into_iter().zip(replies));
        true
    }

    /// The answer to a read, if it was fetched. Without one, a trial ends.
    pub(crate) fn recall(&self, settings: &SessionSettings, call: &Call) -> Result<Option<Reply>, Failure> {
        if !self.is_trial() && lock(&self.login.prefetched.answers).is_none() {
            return Ok(None);
        }
        let request = ByteBuf::from(postcard::to_stdvec(&(settings, call)).unwrap_or_default());
        let answers = lock(&self.login.prefetched.answers);
        let holds = |answers: &&Answers| {
            Some(answers.epoch) == self.login.shared.epochs.current()
                && answers.escalation == self.settings.escalation
                && answers.since.elapsed() < LIFETIME
        };
        let known = answers.as_ref().filter(holds).and_then(|answers| answers.replies.get(&request));
        match (known.and_then(|reply| decode(reply.as_ref()?).ok()), &self.trial) {
            (None, Some(trial)) => {
                if known.is_none() {
                    trial.missed.store(true, SeqCst);
                    let mut wanted = lock(&trial.wanted);
                    if !wanted.contains(&request) {
                        wanted.push(request);
                    }
                }
                Err(Failure::Cancelled)
            }
            (reply, _) => Ok(reply),
        }
    }

    /// Marks the start of something that may change what a read gives. It ends a trial.
    pub fn disturb(&self) -> Result<Disturbance, Failure> {
        match &self.trial {
            Some(trial) => {
                trial.disturbing.store(true, SeqCst);
                Err(Failure::Cancelled)
            }
            None => Ok(self.login.shared.epochs.disturb()),
        }
    }
}
