//! Reads that are fetched ahead of their tasks, to hide a far machine's latency.
//!
//! A task is tried on a machine that only notes what it is asked. The notes ride behind a real call,
//! and the real tasks then find their answers here. Those hold until the login's next call, which brings new ones,
//! so none is older than the last thing that the host did. Anything that could change an answer, on any machine,
//! ends the epoch in which they hold too.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use playbox_agent::lock;
use playbox_agent::protocol::{Call, Reply, SessionSettings, decode};
use serde_bytes::ByteBuf;

use crate::epochs::Cause;
use crate::{Cancel, Disturbance, Failure, Machine, Settings};

/// Below this round trip, trying a task costs about what it saves.
const FAR: Duration = Duration::from_millis(3);

/// How long each other host keeps a core busy with a task. That time fills the wait, and trials would add to it.
const TURN: Duration = Duration::from_micros(800);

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

/// What one login has fetched, and how far away it is.
#[derive(Default)]
pub(crate) struct Prefetched {
    /// The quickest round trip, and how many there have been.
    quickest: Mutex<Option<(Duration, u32)>>,
    ahead: Mutex<Ahead>,
}

/// A session's settings and a call, encoded.
type Request = Vec<u8>;

#[derive(Default)]
struct Ahead {
    /// Whose reads they are.
    settings: Option<Arc<Settings>>,
    /// In the order of their tasks, which is the order that they were answered in. A reply is `None` where the agent
    /// would not answer ahead.
    reads: VecDeque<(Request, Option<ByteBuf>)>,
    /// The epoch in which the replies hold. It is `None` once the machine has done anything since.
    epoch: Option<u64>,
    /// What rides behind the next call, in the place of the rest of `reads`.
    planned: Option<Vec<Request>>,
    /// Whether reads ride behind a change too. Where other hosts are changing at that time, they would not hold.
    follows_changes: bool,
    /// How many calls have ended.
    calls: u64,
}

impl Prefetched {
    pub fn note_round_trip(&self, time: Duration) {
        let mut quickest = lock(&self.quickest);
        *quickest = Some(quickest.map_or((time, 1), |(least, count)| (least.min(time), count.saturating_add(1))));
    }

    /// In a crowd, an answer also waits for the work of others, so it takes more answers to tell.
    pub fn is_far(&self, other_hosts: u32) -> bool {
        lock(&self.quickest)
            .is_some_and(|(time, count)| time >= FAR + TURN * other_hosts && count > other_hosts.min(30) / 3)
    }
}

/// One real call. When it ends, what was fetched before it no longer holds.
pub(crate) struct Ride<'a> {
    machine: &'a Machine,
    requests: Vec<Request>,
    /// The epoch that follows the call if nothing else disturbs it, and how many calls had ended before it.
    epoch: Option<u64>,
    calls: u64,
    is_answered: bool,
}

impl Ride<'_> {
    pub fn requests(&self) -> Vec<ByteBuf> {
        self.requests.iter().cloned().map(ByteBuf::from).collect()
    }

    /// Keeps the answers that came behind `reply`.
    pub fn end(mut self, reply: Reply) -> Result<Reply, Failure> {
        let Reply::Followed(reply, replies) = reply else { return Ok(reply) };
        self.keep(replies);
        decode(&reply).map_err(|_| Failure::Unreachable("The host gave an answer that cannot be read".into()))
    }

    fn keep(&mut self, replies: Vec<Option<ByteBuf>>) {
        let mut ahead = lock(&self.machine.login.prefetched.ahead);
        ahead.settings = Some(self.machine.settings.clone());
        ahead.reads = std::mem::take(&mut self.requests).into_iter().zip(replies).collect();
        // Another call that ended meanwhile may have done so after these were answered.
        ahead.epoch = self.epoch.filter(|_| ahead.calls == self.calls);
        ahead.calls += 1;
        self.is_answered = true;
    }
}

impl Drop for Ride<'_> {
    fn drop(&mut self) {
        if !self.is_answered {
            let mut ahead = lock(&self.machine.login.prefetched.ahead);
            ahead.epoch = None;
            ahead.calls += 1;
        }
    }
}

impl Machine {
    /// `other_hosts` is how many other hosts work at the same time, for each core.
    pub fn wants_prefetching(&self, other_hosts: u32) -> bool {
        match self.login.shared.prefetching {
            Prefetching::Auto => self.login.prefetched.is_far(other_hosts),
            prefetching => prefetching == Prefetching::Always,
        }
    }

    /// On trial no call reaches the machine: each is answered from what was fetched, or ends its task.
    pub fn is_trial(&self) -> bool {
        self.context.is_trial()
    }

    pub fn forget_prefetched(&self) {
        let mut ahead = lock(&self.login.prefetched.ahead);
        *ahead = Ahead { calls: ahead.calls, ..Ahead::default() };
    }

    /// Fetches the reads of the task at hand, and behind them those of later tasks. Gives whether they came.
    pub fn prefetch(&self, requests: Vec<Request>, follows_changes: bool, cancel: &Cancel) -> bool {
        let fetch = |machine: Self| {
            machine.plan_reads(requests.clone(), follows_changes);
            machine.session(SessionSettings::default(), cancel.clone()).prefetch()
        };
        // Whatever went wrong will go wrong again for the real task, which reports it.
        self.run_task(cancel, fetch).is_ok() && self.holds(&lock(&self.login.prefetched.ahead))
    }

    /// Has the reads of later tasks ride behind the next call.
    pub fn plan_reads(&self, requests: Vec<Request>, follows_changes: bool) {
        let mut ahead = lock(&self.login.prefetched.ahead);
        if ahead.settings.as_ref() != Some(&self.settings) {
            ahead.reads.clear();
        }
        ahead.settings = Some(self.settings.clone());
        ahead.planned = Some(requests);
        ahead.follows_changes = follows_changes;
    }

    fn holds(&self, ahead: &Ahead) -> bool {
        ahead.epoch.is_some() && ahead.epoch == self.login.shared.epochs.current()
    }

    /// Begins a real call, before its own disturbance.
    pub(crate) fn ride(&self, call: &Call) -> Ride<'_> {
        let mut ahead = lock(&self.login.prefetched.ahead);
        let (only_reads, mut requests) = (call.only_reads(), Vec::new());
        // A disturbance counts once when it begins, and once when it ends.
        let epoch = self.login.shared.epochs.current().map(|epoch| epoch + if only_reads { 0 } else { 2 });
        let carries = match call {
            Call::Apply(_) | Call::Extract(..) | Call::Run { .. } | Call::Fetch(_) | Call::FetchTyped(..) => {
                // Whether a profile still holds is seen only when a task begins on the host.
                ahead.follows_changes && (call.only_asks() || !self.login.has_profile())
            }
            // More calls follow these, and would make the answers old.
            Call::ReaderOpen(_) | Call::ReaderRead { .. } => false,
            _ => only_reads,
        };
        if carries && epoch.is_some() && ahead.settings.as_ref() == Some(&self.settings) {
            let rest = std::mem::take(&mut ahead.reads).into_iter().map(|(request, _)| request);
            requests = ahead.planned.take().unwrap_or_else(|| rest.collect());
        }
        Ride { machine: self, requests, epoch, calls: ahead.calls, is_answered: false }
    }

    /// The answer to a read, if it was fetched. Without one, a trial ends.
    pub(crate) fn recall(&self, settings: &SessionSettings, call: &Call) -> Result<Option<Reply>, Failure> {
        let mut ahead = lock(&self.login.prefetched.ahead);
        if !self.is_trial() && ahead.reads.is_empty() {
            return Ok(None);
        }
        let request = postcard::to_stdvec(&(settings, call)).unwrap_or_default();
        let is_own = ahead.settings.as_ref() == Some(&self.settings);
        let position = ahead.reads.iter().position(|(known, _)| *known == request).filter(|_| is_own);
        let known = position.filter(|_| self.holds(&ahead)).map(|position| &ahead.reads[position].1);
        let (is_known, reply) = (known.is_some(), known.and_then(|reply| decode(reply.as_ref()?).ok()));
        let Some(trial) = self.context.trial() else {
            // Each answer is used once, and none after a later one, so that time never runs backwards.
            ahead.reads.drain(..position.map_or(0, |position| position + 1));
            return Ok(reply);
        };
        trial.note_read(request, is_known);
        reply.map(Some).ok_or(Failure::Cancelled)
    }

    /// Marks the start of something that may change what a read gives. It ends a trial.
    pub fn disturb(&self) -> Result<Disturbance, Failure> {
        self.disturb_by(Cause::Change)
    }

    pub(crate) fn disturb_by(&self, cause: Cause) -> Result<Disturbance, Failure> {
        match self.context.trial() {
            Some(trial) => {
                trial.note_disturbance();
                Err(Failure::Cancelled)
            }
            None => Ok(self.login.shared.epochs.disturb(cause)),
        }
    }
}
