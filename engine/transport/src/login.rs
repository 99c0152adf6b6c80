//! One connection's agents: the login's own, and one for each `become`.

use std::collections::HashMap;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock, Weak};
use std::time::{Duration, Instant};

use playbox_agent::process::Launch;
use playbox_agent::protocol::{Error, Info};
use playbox_agent::remote::bootstrap::{self, LOGIN_PLACES};
use playbox_agent::remote::{Peer, Stall, Watch, escalate};
use playbox_agent::{Agent, lock};

use crate::askpass::{self, Answers, Helper};
use crate::guard::BROKER;
use crate::link::{Link, Redial, was_cut};
use crate::pool::Shared;
use crate::remote::Remote;
use crate::slot::Slot;
use crate::{Become, Cancel, Connection, Failure, Ssh, ssh};

/// How long a local `become` may stay silent.
const LOCAL_SILENCE: Duration = Duration::from_secs(40);
/// How many more times to try a login that sshd turned away for being busy.
const THROTTLED_RETRIES: u32 = 6;
/// And one that was cut.
const CUT_RETRIES: u32 = 3;

/// What answers a machine's calls.
pub(crate) enum Endpoint {
    /// This process, as a library.
    Local(Arc<Agent>),
    Remote(Remote),
}

impl Endpoint {
    pub fn info(&self) -> &Arc<Info> {
        match self {
            Self::Local(agent) => agent.info(),
            Self::Remote(remote) => &remote.info,
        }
    }
}

pub(crate) struct Login {
    pub connection: Connection,
    pub shared: Arc<Shared>,
    pub prefetched: crate::prefetch::Prefetched,
    local: OnceLock<Arc<Agent>>,
    own: Slot,
    others: Mutex<HashMap<Become, Arc<Slot>>>,
    /// Links that were in use when it was reset.
    retired: Mutex<Vec<Weak<Link>>>,
    /// Whether it has been reset, so that a login which the user's ssh shares must not stand in for a new one.
    fresh: AtomicBool,
    /// Whether the last login found that no agent can run.
    pub agentless: AtomicBool,
}

impl Login {
    pub fn new(connection: Connection, shared: Arc<Shared>) -> Self {
        let (fresh, agentless) = Default::default();
        Self {
            connection,
            shared,
            prefetched: Default::default(),
            local: OnceLock::new(),
            own: Slot::default(),
            others: Mutex::default(),
            retired: Mutex::default(),
            fresh,
            agentless,
        }
    }

    pub fn endpoint(self: &Arc<Self>, escalation: Option<&Become>, cancel: &Cancel) -> Result<Endpoint, Failure> {
        self.check_open()?;
        let own = match &self.connection {
            Connection::Local { directory } => {
                Endpoint::Local(self.local.get_or_init(|| Arc::new(Agent::new(directory.clone()))).clone())
            }
            Connection::Ssh(_) | Connection::Container(_) => {
                Endpoint::Remote(self.own.get(cancel, || self.log_in(cancel))?)
            }
        };
        let Some(escalation) = escalation.filter(|escalation| !is_needless(escalation, own.info())) else {
            return Ok(own);
        };
        BROKER.get().map_or(Ok(()), |broker| broker.admit_escalation(&self.connection, escalation))?;
        let slot = lock(&self.others).entry(escalation.clone()).or_default().clone();
        let remote = slot.get(cancel, || {
            let started = match &own {
                Endpoint::Remote(remote) => remote.escalate(escalation, self.silence(), cancel)?,
                Endpoint::Local(agent) => self.escalate_locally(
                    escalation,
                    &playbox_agent::spelling::to_path(&agent.info().directory),
                    cancel,
                ),
            };
            started.map_err(|stall| become_failure(escalation, stall, cancel))
        })?;
        Ok(Endpoint::Remote(remote))
    }

    fn check_open(&self) -> Result<(), Failure> {
        if self.shared.closed.load(Ordering::SeqCst) { Err(Failure::Cancelled) } else { Ok(()) }
    }

    /// How long the other end may say nothing before it counts as lost.
    pub fn silence(&self) -> Duration {
        let patience = |timeout: Duration| timeout.max(Duration::from_secs(1)).saturating_mul(4);
        match &self.connection {
            Connection::Local { .. } => LOCAL_SILENCE,
            Connection::Ssh(ssh) => patience(ssh.timeout),
            Connection::Container(container) => patience(container.timeout),
        }
    }

    fn escalate_locally(&self, escalation: &Become, directory: &Path, cancel: &Cancel) -> Result<Remote, Stall> {
        let (peer, info) =
            escalate::start_agent(escalation, self.shared.offers(), Some(directory), LOCAL_SILENCE, cancel)?;
        let link = Link::new(peer, LOCAL_SILENCE, None).map_err(|failure| Stall::NoAgent(failure.to_string()))?;
        Ok(Remote { link, route: 0, info: Arc::new(info) })
    }

    fn log_in(self: &Arc<Self>, cancel: &Cancel) -> Result<Remote, Failure> {
        self.shared.make_way();
        let ((peer, info), login) = (self.start_agent(cancel)?, Arc::downgrade(self));
        let log_in = move |was_silent, cancel: &Cancel| {
            let login = login.upgrade().ok_or(Failure::Cancelled)?;
            // A login that the user's ssh shares would be as silent.
            login.fresh.fetch_or(was_silent, Ordering::Relaxed);
            login.start_agent(cancel).map(|(peer, _)| peer)
        };
        let redial = Redial { log_in: Arc::new(log_in), is_ssh: matches!(self.connection, Connection::Ssh(_)) };
        let link = Link::new(peer, self.silence(), Some(redial))?;
        lock(&self.shared.open).push(Arc::downgrade(self));
        self.check_open().map(|()| Remote { link, route: 0, info: Arc::new(info) })
    }

    /// Logs in, and starts an agent.
    fn start_agent(&self, cancel: &Cancel) -> Result<(Peer, Info), Failure> {
        let ssh = if let Connection::Ssh(ssh) = &self.connection { Some(ssh) } else { None };
        let retries = ssh.map_or(0, |ssh| ssh.retries);
        let offers = self.shared.offers();
        let text = format!("exec /bin/sh -c '{}'", bootstrap::script(LOGIN_PLACES, offers));
        let mut attempt = 0;
        let stall = loop {
            let (mut peer, mut answers) = self.start(&text, None, cancel)?;
            let mut watch = Watch { cancel, patience: self.silence(), answer: &mut |peer| answers.answer(peer) };
            let stall = match bootstrap::complete(&mut peer, offers, &mut watch) {
                Ok(info) => {
                    self.agentless.store(false, Ordering::Relaxed);
                    return Ok((peer, info));
                }
                Err(stall) => stall,
            };
            drop(peer);
            let doubling = 1 << attempt.min(5);
            if (ssh::was_throttled(&stall) && attempt < THROTTLED_RETRIES) || (was_cut(&stall) && attempt < CUT_RETRIES)
            {
                cancel.sleep(Duration::from_millis(fastrand::u64(25..75) * doubling))?;
            } else if matches!(stall, Stall::Ended(Some(ssh::FAILED), _) | Stall::Silent(_)) && attempt < retries {
                cancel.sleep(Duration::from_secs(doubling - 1))?;
            } else {
                break stall;
            }
            attempt += 1;
        };
        // Only ssh has a status of its own, which tells its failures from the shell's.
        let shell_failed = ssh.is_some() && matches!(stall, Stall::Ended(Some(0..ssh::FAILED), _));
        self.agentless.store(shell_failed || matches!(stall, Stall::NoAgent(_)), Ordering::Relaxed);
        Err(self.failure(stall, cancel))
    }

    /// Starts the program that gives `text` to a shell on the machine, and gives what will answer its questions.
    pub fn start<'a>(
        &'a self,
        text: &str,
        timeout: Option<Duration>,
        cancel: &'a Cancel,
    ) -> Result<(Peer, Answers<'a>), Failure> {
        match &self.connection {
            Connection::Ssh(ssh) => self.start_ssh(ssh, text, timeout.unwrap_or(ssh.timeout), cancel),
            Connection::Container(container) => {
                Ok((container.start(text)?, Answers { mark: None, password: None, answered: Vec::new(), cancel }))
            }
            Connection::Local { .. } => Err(Failure::Agent("the controller itself has no login".into())),
        }
    }

    pub fn unreachable(&self, reason: impl std::fmt::Display) -> Failure {
        match &self.connection {
            Connection::Container(container) => container.unreachable(reason),
            Connection::Ssh(_) | Connection::Local { .. } => ssh::unreachable(reason),
        }
    }

    pub fn failure(&self, stall: Stall, cancel: &Cancel) -> Failure {
        match stall {
            Stall::Ended(Some(status @ 0..ssh::FAILED), words) if matches!(self.connection, Connection::Ssh(_)) => self
                .unreachable(
                    format!("the login's shell ended with status {status} before playbox's agent started. {words}")
                        .trim_end(),
                ),
            Stall::Ended(_, words) => self.unreachable(words),
            Stall::Silent(words) => self.unreachable(format!("the login timed out. {words}").trim_end()),
            Stall::Refused(reason) => self.unreachable(reason),
            Stall::NoAgent(reason) => Failure::Agent(reason),
            Stall::Cancelled => interruption(cancel),
        }
    }

    fn start_ssh<'a>(
        &'a self,
        ssh: &'a Ssh,
        text: &str,
        timeout: Duration,
        cancel: &'a Cancel,
    ) -> Result<(Peer, Answers<'a>), Failure> {
        let answers = |mark| Answers { mark, password: ssh.password.as_ref(), answered: Vec::new(), cancel };
        if let Some(broker) = BROKER.get() {
            let mut mark = None;
            let started = Peer::connect(|stream, errors| {
                let started = broker.start_ssh(ssh, text, timeout, [stream, errors]).map_err(std::io::Error::other)?;
                mark = started.1;
                Ok(started.0)
            });
            return Ok((started.map_err(|error| error.downcast().unwrap_or_else(ssh::unreachable))?, answers(mark)));
        }
        let words = ssh::command(ssh, text, timeout, self.fresh.load(Ordering::Relaxed)).map_err(ssh::unreachable)?;
        let helper = match ssh.password {
            Some(_) => Some(self.shared.askpass().map_err(ssh::unreachable)?),
            None => askpass::is_interactive().then(|| self.shared.askpass().ok()).flatten(),
        };
        let started = Launch::inheriting(words).and_then(|mut launch| {
            let variables = helper.map(Helper::variables).unwrap_or_default();
            #[cfg(target_os = "linux")]
            let variables = [variables, crate::nameless::variables()].concat();
            launch.environment.retain(|(name, _)| variables.iter().all(|(ours, _)| name != ours));
            launch.environment.extend(variables);
            Peer::start(launch)
        });
        let peer =
            started.map_err(|error| ssh::unreachable(Error::from_io(format_args!("run {}", ssh.executable), error)))?;
        #[cfg(target_os = "linux")]
        if let Some(process) = peer.process.watch() {
            crate::handshake::hasten(process);
        }
        Ok((peer, answers(helper.map(|helper| helper.mark.clone()))))
    }

    /// Ends the agents of the `become` users that no task is using. The next task to need one starts it anew.
    pub fn release_users(&self, cancel: &Cancel) {
        let idle: Vec<_> = lock(&self.others).values().filter_map(|slot| slot.take_idle()).collect();
        idle.iter().for_each(|remote| remote.dismiss(cancel));
    }

    /// Forgets every agent, and gives the links to them.
    fn take_links(&self) -> Vec<Arc<Link>> {
        let others: Vec<_> = lock(&self.others).values().cloned().collect();
        let remotes = others.iter().filter_map(|slot| slot.take()).chain(self.own.take());
        remotes.filter(|remote| remote.route == 0).map(|remote| remote.link).collect()
    }

    /// Makes the next task log in anew.
    pub fn reset(&self) {
        self.fresh.store(true, Ordering::Relaxed);
        self.log_out();
    }

    /// A login that an `async` job or another host's task is using ends with that.
    pub fn log_out(&self) {
        for link in self.take_links() {
            if Arc::strong_count(&link) > 1 {
                lock(&self.retired).push(Arc::downgrade(&link));
            } else {
                link.hang_up();
                link.await_end(Instant::now());
            }
        }
    }

    /// Tells every agent to end, and gives their links, to wait on.
    pub fn close(&self) -> Vec<Arc<Link>> {
        if let Some(agent) = self.local.get() {
            agent.close();
        }
        let mut links = self.take_links();
        links.extend(lock(&self.retired).iter().filter_map(Weak::upgrade));
        if matches!(self.connection, Connection::Ssh(_)) && self.prefetched.is_far(0) {
            links.iter().for_each(|link| link.leave_if_idle());
        }
        links.iter().for_each(|link| link.hang_up());
        links
    }
}

/// As in Ansible, the user that we already are is not become. Flags such as `-i` still have a point.
fn is_needless(escalation: &Become, info: &Info) -> bool {
    [&escalation.flags, &escalation.executable, &escalation.directory].iter().all(|option| option.is_none())
        && info.user.as_ref() == Some(&escalation.user)
}

pub(crate) fn interruption(cancel: &Cancel) -> Failure {
    cancel.check().err().map_or(Failure::Cancelled, Failure::from)
}

pub(crate) fn become_failure(escalation: &Become, stall: Stall, cancel: &Cancel) -> Failure {
    let attempt = format!("become {} by {}", escalation.user, escalation.method.name());
    match stall {
        Stall::Ended(_, words) => Failure::Become(format!("Could not {attempt}: {words}")),
        Stall::Silent(words) => Failure::Become(format!("Timed out waiting to {attempt}. {words}").trim_end().into()),
        Stall::Refused(reason) => Failure::Become(reason),
        Stall::NoAgent(reason) => Failure::Agent(reason),
        Stall::Cancelled => interruption(cancel),
    }
}
