//! The agents that a login starts for `become` or for a shell of the user's, and the replacing of any of its agents.

use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, Weak};

use playbox_agent::lock;
use playbox_agent::protocol::{Call, Freshness, Info};
use playbox_agent::remote::{Stall, escalate};

use super::{Endpoint, LOCAL_SILENCE, Login, become_failure};
use crate::guard::BROKER;
use crate::guests::{self, Guests, Seat};
use crate::link::Link;
use crate::remote::Remote;
use crate::slot::Slot;
use crate::{Become, BecomeMethod, Cancel, Connection, Failure, Machine, Settings};

#[derive(Default)]
pub(super) struct Other {
    pub slot: Arc<Slot>,
    /// If its agent has read a profile: the count of its machine's changes, and what that was at the time.
    changes: Mutex<Option<(Arc<AtomicU64>, u64)>>,
    /// What its last agent said of itself.
    last: Mutex<Option<Info>>,
}

/// A call that may change its machine, which is counted when it ends.
pub(crate) struct Passage<'a> {
    guests: &'a Guests,
    agent: Arc<Info>,
}

impl Drop for Passage<'_> {
    fn drop(&mut self) {
        self.guests.note_change(&self.agent.machine);
    }
}

/// The ways in which `settings` may call for another agent than the login's. The first that is needed applies.
fn escalations(settings: &Settings) -> impl Iterator<Item = Become> {
    settings.escalation.clone().into_iter().chain((!settings.shell.is_plain()).then(|| by_shell(settings)))
}

fn by_shell(settings: &Settings) -> Become {
    Become { method: BecomeMethod::Shell, user: String::new(), shell: settings.shell.clone(), ..Become::default() }
}

/// As in Ansible, the user that we already are is not become. Flags such as `-i` still have a point.
fn is_needless(escalation: &Become, info: &Info) -> bool {
    [&escalation.flags, &escalation.executable, &escalation.directory].iter().all(|option| option.is_none())
        && info.user.as_ref() == Some(&escalation.user)
}

impl Login {
    /// The agent for `machine`, which is `own` or one that it starts.
    pub(super) fn behind(&self, own: Endpoint, machine: &Machine, cancel: &Cancel) -> Result<Endpoint, Failure> {
        let is_needed = |escalation: &Become| !is_needless(escalation, own.info());
        // A job must outlive the controller's process. Under a policy nothing does.
        let is_apart = machine.is_detached() && matches!(own, Endpoint::Local(_)) && BROKER.get().is_none();
        let apart = || is_apart.then(|| by_shell(&machine.settings));
        let Some(escalation) = escalations(&machine.settings).find(is_needed).or_else(apart) else { return Ok(own) };
        // On a host, a shell is no more than any task may run. On the controller, it would hide a task's programs.
        if escalation.method != BecomeMethod::Shell || matches!(own, Endpoint::Local(_)) {
            BROKER.get().map_or(Ok(()), |broker| broker.admit_escalation(&self.connection, &escalation))?;
        }
        let other = lock(&self.others).entry(escalation.clone()).or_default().clone();
        let attempt = machine.attempt.as_deref();
        let can_repeat = attempt.is_some_and(|attempt| !attempt.has_begun());
        loop {
            let agent = other.slot.get(cancel, || self.start_other(&own, &escalation, &other, can_repeat, cancel))?;
            let is_sure = !agent.is_unheard.load(Ordering::SeqCst);
            if is_sure || can_repeat || attempt.is_some_and(|attempt| attempt.began_on(&agent.info)) {
                return Ok(Endpoint::Remote(agent));
            }
            other.slot.take_if(&Arc::downgrade(&agent.info)).into_iter().for_each(|agent| self.retire(agent));
        }
    }

    /// With `can_repeat`, it saves the round trip by taking the agent to be like the last.
    fn start_other(
        &self,
        own: &Endpoint,
        escalation: &Become,
        other: &Other,
        can_repeat: bool,
        cancel: &Cancel,
    ) -> Result<Remote, Failure> {
        if escalation.reads_profile() {
            let changes = self.shared.guests.changes(&own.info().machine);
            *lock(&other.changes) = Some((changes.clone(), changes.load(Ordering::SeqCst)));
        }
        let last = lock(&other.last).take().filter(|_| can_repeat);
        let started = match (own, last) {
            (Endpoint::Remote(own), Some(last)) => Ok(own.escalate_again(escalation, self.silence(), last)?),
            (Endpoint::Remote(own), None) => own.escalate(escalation, self.silence(), cancel)?,
            (Endpoint::Local(own), _) => {
                self.escalate_locally(escalation, &playbox_agent::spelling::to_path(&own.info().directory), cancel)
            }
        };
        let agent = started.map_err(|stall| become_failure(escalation, stall, cancel))?;
        *lock(&other.last) = Some((*agent.info).clone());
        if agent.info.uid != 0 {
            self.shared.guests.admit(&agent.info, Seat::Become(other.slot.clone()));
        }
        Ok(agent)
    }

    fn escalate_locally(&self, escalation: &Become, directory: &Path, cancel: &Cancel) -> Result<Remote, Stall> {
        let patience = escalation.local_patience.unwrap_or(LOCAL_SILENCE);
        let (peer, info) = escalate::start_agent(escalation, self.shared.offers(), directory, patience, cancel)?;
        let link = Link::new(peer, LOCAL_SILENCE, None).map_err(|failure| Stall::NoAgent(failure.to_string()))?;
        Ok(Remote::new(link, 0, info))
    }

    /// Clears the way for a call to `remote`, or else to the controller itself. The result is kept until the call ends.
    pub fn make_way(&self, call: &Call, remote: Option<&Remote>, cancel: &Cancel) -> Option<Passage<'_>> {
        let agent = remote.map(|remote| &remote.info).or(self.local.get().map(|agent| agent.info()))?;
        if call.runs_changing_program() {
            let is_controller = matches!(self.connection, Connection::Local { .. });
            self.shared.guests.make_way(agent, remote.map(|remote| &remote.link), is_controller, cancel);
        }
        guests::may_change(call).then(|| Passage { guests: &self.shared.guests, agent: agent.clone() })
    }

    /// How much a task asks of `agent`: what Ansible makes anew for each task must be as new.
    pub fn freshness(&self, agent: &Remote) -> Freshness {
        if agent.route != 0 || matches!(self.connection, Connection::Local { .. }) {
            Freshness::Session
        } else if self.is_last.load(Ordering::Relaxed) {
            Freshness::Any
        } else if self.connection.is_shared() {
            Freshness::Profile
        } else {
            Freshness::Session
        }
    }

    /// A profile can look at anything, so an agent that has read one is out of date after any change. Says if it was.
    pub fn retire_if_overtaken(&self, settings: &Settings) -> bool {
        let mut was_overtaken = false;
        for escalation in escalations(settings).filter(Become::reads_profile) {
            let Some(other) = lock(&self.others).get(&escalation).cloned() else { continue };
            let changes = lock(&other.changes).clone();
            if changes.is_some_and(|(count, known)| count.load(Ordering::SeqCst) != known) {
                other.slot.take().into_iter().for_each(|agent| self.retire(agent));
                was_overtaken = true;
            }
        }
        was_overtaken
    }

    /// It ends once the tasks that are using it have.
    fn retire(&self, agent: Remote) {
        if agent.route == 0 {
            lock(&self.retired).push(Arc::downgrade(&agent.link));
        }
        let info = agent.info.clone();
        self.shared.guests.admit(&info, Seat::Become(Arc::new(Slot::holding(agent))));
    }

    /// Has later tasks get another agent than this, unless that has been seen to.
    pub fn replace(self: &Arc<Self>, agent: &Weak<Info>, cancel: &Cancel) {
        let others: Vec<_> = lock(&self.others).values().cloned().collect();
        for (other, agent) in others.iter().filter_map(|other| Some((other, other.slot.take_if(agent)?))) {
            if agent.is_unheard.load(Ordering::SeqCst) {
                *lock(&other.last) = None;
            }
            self.retire(agent);
        }
        let _turn = lock(&self.replacing);
        if self.own.holds(agent) && !self.is_last.load(Ordering::Relaxed) {
            // The run may have locked the account since, and Ansible would go on with the login that it has.
            match self.enter(cancel) {
                Ok(new) => {
                    self.log_out();
                    self.own.put(new);
                }
                Err(_) => self.is_last.store(true, Ordering::Relaxed),
            }
            self.agentless.store(false, Ordering::Relaxed);
        }
    }
}
