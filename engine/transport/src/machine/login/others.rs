//! The agents that a login starts for `become` or for a shell of the user's, and the replacing of any of its agents.

use std::path::Path;
use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex, Weak};
use std::time::Instant;

use playbox_agent::lock;
use playbox_agent::protocol::{Call, Freshness, Info};
use playbox_agent::remote::{Stall, escalate};
use playbox_context::Context;

use super::{Endpoint, LOCAL_SILENCE, Login, become_failure};
use crate::link::Link;
use crate::machine::guests::Seat;
use crate::machine::renewal::Attempt;
use crate::remote::{Remote, Start};
use crate::slot::Slot;
use crate::{Become, BecomeMethod, Cancel, Connection, Failure, Machine, Settings};

#[derive(Default)]
pub(super) struct Other {
    pub slot: Arc<Slot>,
    /// What its last agent said of itself.
    last: Mutex<Option<Info>>,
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

/// Whether an agent cannot watch all that it was made from. A script can look at anything. A user other than root can
/// read neither sudoers nor the files that it names, and may have its groups from a directory service.
fn is_blind(escalation: &Become, agent: &Info) -> bool {
    escalation.runs_scripts() || (agent.uid != 0 && escalation.method != BecomeMethod::Shell)
}

impl Login {
    /// The agent for `machine`, which is `own` or one that it starts.
    pub(super) fn behind(&self, own: Endpoint, machine: &Machine, cancel: &Cancel) -> Result<Endpoint, Failure> {
        let is_needed = |escalation: &Become| !is_needless(escalation, own.info());
        // A job must outlive the controller's process. Under a policy nothing does.
        let is_apart = machine.is_detached() && matches!(own, Endpoint::Local(_)) && self.shared.broker.is_none();
        let apart = || is_apart.then(|| by_shell(&machine.settings));
        let Some(escalation) = escalations(&machine.settings).find(is_needed).or_else(apart) else { return Ok(own) };
        // On a host, a shell is no more than any task may run. On the controller, it would hide a task's programs.
        if escalation.method != BecomeMethod::Shell || matches!(own, Endpoint::Local(_)) {
            self.shared
                .broker
                .iter()
                .try_for_each(|broker| broker.admit_escalation(&self.connection, &escalation, &machine.context))?;
        }
        let other = lock(&self.others).entry(escalation.clone()).or_default().clone();
        let attempt = machine.attempt.as_deref();
        let can_repeat = attempt.is_some_and(|attempt| !attempt.has_begun());
        loop {
            let agent = other.slot.get(cancel, || {
                let epoch = attempt.map_or_else(|| self.shared.epochs.of_sessions(), |attempt| attempt.epoch);
                let start = Start { time: Instant::now(), epoch };
                let agent = self.start_other(&own, &escalation, &other, can_repeat, cancel)?;
                Ok(Remote { blind_since: is_blind(&escalation, &agent.info).then_some(start), ..agent })
            })?;
            let is_sure = !agent.is_unheard.load(Ordering::SeqCst);
            let will_do = match attempt {
                // Another task may have been starting it before this one's last change.
                Some(attempt) if can_repeat => !agent.is_overtaken(attempt.began, attempt.epoch),
                attempt => is_sure || attempt.is_some_and(|attempt| attempt.began_on(&agent.info)),
            };
            if will_do {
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
        let last = lock(&other.last).take().filter(|_| can_repeat);
        let started = match (own, last) {
            (Endpoint::Remote(own), Some(last)) => Ok(own.escalate_again(escalation, self.silence(), last)?),
            (Endpoint::Remote(own), None) => own.escalate(escalation, self.silence(), cancel)?,
            (Endpoint::Local(own), _) => {
                self.escalate_locally(escalation, &playbox_spelling::text_path(&own.info().directory), cancel)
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

    /// Clears the way for a call to `remote`, or else to the controller itself.
    pub fn make_way(&self, call: &Call, remote: Option<&Remote>, cancel: &Cancel) {
        let agent = remote.map(|remote| &remote.info).or(self.local.get().map(|agent| agent.info()));
        if let Some(agent) = agent.filter(|_| call.runs_changing_program()) {
            let is_controller = matches!(self.connection, Connection::Local { .. });
            self.shared.guests.make_way(agent, remote.map(|remote| &remote.link), is_controller, cancel);
        }
    }

    /// How much `attempt` asks of the login's own agent: what Ansible makes anew for each task must be as new.
    pub fn freshness(&self, attempt: &Attempt) -> Freshness {
        if lock(&self.entered).is_some_and(|entered| entered >= attempt.began) {
            Freshness::New(attempt.epoch)
        } else if !attempt.is_first || self.is_last.load(Ordering::Relaxed) {
            Freshness::Any
        } else if self.connection.is_shared() {
            Freshness::Profile(attempt.epoch)
        } else {
            Freshness::Session(attempt.epoch)
        }
    }

    pub fn has_profile(&self) -> bool {
        self.own.peek().is_some_and(|own| own.info.has_profile)
    }

    /// An agent that cannot tell when it is out of date is taken to be after any change. Says if one was.
    pub fn retire_if_overtaken(&self, settings: &Settings) -> bool {
        let mut was_overtaken = false;
        for escalation in escalations(settings) {
            let Some(other) = lock(&self.others).get(&escalation).cloned() else { continue };
            let is_overtaken = |agent: &Remote| agent.is_overtaken(Instant::now(), self.shared.epochs.of_sessions());
            if let Some(agent) = other.slot.peek().filter(is_overtaken) {
                other.slot.take_if(&Arc::downgrade(&agent.info)).into_iter().for_each(|agent| self.retire(agent));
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

    /// Has later tasks get another agent than this one behind the login, unless that has been seen to.
    pub fn replace(&self, agent: &Weak<Info>) {
        let others: Vec<_> = lock(&self.others).values().cloned().collect();
        for (other, agent) in others.iter().filter_map(|other| Some((other, other.slot.take_if(agent)?))) {
            if agent.is_unheard.load(Ordering::SeqCst) {
                *lock(&other.last) = None;
            }
            self.retire(agent);
        }
    }

    /// Has later tasks get another login than that of `link`, unless that has been seen to.
    pub fn log_in_again(self: &Arc<Self>, link: &Weak<Link>, context: &Context, cancel: &Cancel) {
        let _turn = lock(&self.replacing);
        if self.own.is_on(link) && !self.is_last.load(Ordering::Relaxed) {
            match self.enter(context, cancel) {
                Ok(new) => {
                    self.log_out();
                    self.own.put(new);
                }
                Err(Failure::Cancelled | Failure::TimedOut) => {}
                // The run may have locked the account since, and Ansible would go on with the login that it has.
                Err(failure) if self.was_turned_away.load(Ordering::Relaxed) => {
                    self.is_last.store(true, Ordering::Relaxed);
                    self.warn(|host| {
                        format!("Later tasks on {host} keep the environment of their old login. {failure}")
                    });
                }
                // The shell is at fault, so the task is to fail as any command would.
                Err(_) => self.log_out(),
            }
            self.agentless.store(false, Ordering::Relaxed);
        }
    }
}
