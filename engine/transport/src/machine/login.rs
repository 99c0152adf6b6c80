//! One connection's agents: the login's own, and one for each `become`.

mod others;

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock, Weak};
use std::time::{Duration, Instant};

use playbox_agent::process::Launch;
use playbox_agent::protocol::{Error, Info, Shell};
use playbox_agent::remote::{Peer, Stall, Watch, bootstrap};
use playbox_agent::{Agent, lock};
use playbox_context::Context;

use self::others::Other;
use crate::askpass::{self, Answers, Helper};
use crate::error::interruption;
use crate::link::{Link, Redial};
use crate::machine::guests::Seat;
use crate::machine::shared::Shared;
use crate::remote::Remote;
use crate::slot::Slot;
use crate::trace::Trace;
use crate::{Become, BecomeMethod, Cancel, Connection, Failure, Machine, Settings, Ssh, ssh};

/// How long a local `become` may stay silent.
const LOCAL_SILENCE: Duration = Duration::from_secs(40);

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
    /// Says where its agent is kept.
    shell: Shell,
    pub shared: Arc<Shared>,
    pub prefetched: crate::machine::prefetch::Prefetched,
    local: OnceLock<Arc<Agent>>,
    own: Slot,
    /// When the latest login began.
    entered: Mutex<Option<Instant>>,
    others: Mutex<HashMap<Become, Arc<Other>>>,
    /// Held while a new login is made to take the place of this one.
    replacing: Mutex<()>,
    /// Whether that has failed, so that this one has to do.
    is_last: AtomicBool,
    /// Whether the last login that failed did so before it had a shell.
    was_turned_away: AtomicBool,
    /// Links that were in use when it was reset.
    retired: Mutex<Vec<Weak<Link>>>,
    /// Whether it has been reset, so that a login which the user's ssh shares must not stand in for a new one.
    fresh: AtomicBool,
    /// Whether the last login found that no agent can run.
    pub agentless: AtomicBool,
    /// Whether that was because the other end does not understand a POSIX shell's text, as a switch does not.
    pub shell_failed: AtomicBool,
}

impl Login {
    pub fn new(settings: &Settings, shared: Arc<Shared>) -> Self {
        let (fresh, agentless, shell_failed) = Default::default();
        Self {
            connection: settings.connection.clone(),
            shell: settings.shell.clone(),
            shared,
            prefetched: Default::default(),
            local: OnceLock::new(),
            own: Slot::default(),
            entered: Mutex::default(),
            others: Mutex::default(),
            replacing: Mutex::default(),
            is_last: AtomicBool::new(false),
            was_turned_away: AtomicBool::new(false),
            retired: Mutex::default(),
            fresh,
            agentless,
            shell_failed,
        }
    }

    pub fn endpoint(self: &Arc<Self>, machine: &Machine, cancel: &Cancel) -> Result<Endpoint, Failure> {
        self.check_open()?;
        let own = match &self.connection {
            Connection::Local { directory } => {
                Endpoint::Local(self.local.get_or_init(|| Arc::new(Agent::new(directory.clone()))).clone())
            }
            Connection::Ssh(_) | Connection::Container(_) => {
                Endpoint::Remote(self.own_agent(&machine.context, cancel)?)
            }
        };
        self.behind(own, machine, cancel)
    }

    /// A forwarded SSH agent ends with its login, so an agent that has outlived that only finishes what it began.
    fn own_agent(self: &Arc<Self>, context: &Context, cancel: &Cancel) -> Result<Remote, Failure> {
        let get = || self.own.get(cancel, || self.enter(context, cancel));
        let own = get()?;
        let forwards = || own.info.environment.iter().any(|(name, _)| name == "SSH_AUTH_SOCK");
        let has_lost_keys = own.link.has_resumed() && forwards();
        if !has_lost_keys && !own.link.is_short_of_routes() {
            return Ok(own);
        }
        self.log_in_again(&Arc::downgrade(&own.link), context, cancel);
        get()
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

    /// Logs in. Where Ansible would log in for each task, the login gives way to whoever needs its account.
    fn enter(self: &Arc<Self>, context: &Context, cancel: &Cancel) -> Result<Remote, Failure> {
        let began = Instant::now();
        let remote = self.log_in(context, cancel)?;
        *lock(&self.entered) = Some(began);
        if remote.info.uid != 0 && !self.connection.is_shared() {
            self.shared.guests.admit(&remote.info, Seat::Login(Arc::downgrade(self)));
        }
        Ok(remote)
    }

    fn log_in(self: &Arc<Self>, context: &Context, cancel: &Cancel) -> Result<Remote, Failure> {
        self.shared.make_way();
        let ((peer, info), login) = (self.start_agent(context, cancel)?, Arc::downgrade(self));
        let context = context.for_run();
        let log_in = move |was_silent, cancel: &Cancel| {
            let login = login.upgrade().ok_or(Failure::Cancelled)?;
            // A login that the user's ssh shares would be as silent.
            login.fresh.fetch_or(was_silent, Ordering::Relaxed);
            login.start_agent(&context, cancel).map(|(peer, _)| peer).inspect_err(|failure| login.explain_wait(failure))
        };
        let redial = Redial { log_in: Arc::new(log_in), is_ssh: matches!(self.connection, Connection::Ssh(_)) };
        let link = Link::new(peer, self.silence(), Some(redial))?;
        lock(&self.shared.open).push(Arc::downgrade(self));
        self.check_open().map(|()| Remote::new(link, 0, info))
    }

    /// A cut that is mended at once is not worth a word.
    fn explain_wait(&self, failure: &Failure) {
        if let Failure::Unreachable(_) = failure {
            self.warn(|host| format!("The connection to {host} was lost. Trying to log in again"));
        }
    }

    fn warn(&self, about: impl FnOnce(&str) -> String) {
        let host = match &self.connection {
            Connection::Ssh(ssh) => &ssh.host,
            Connection::Container(container) => &container.name,
            Connection::Local { .. } => "localhost",
        };
        if let Some(warn) = &self.shared.warn {
            warn(&about(host));
        }
    }

    fn trace<'a>(&'a self, ssh: &'a Ssh, context: &'a Context) -> Option<Trace<'a>> {
        Some(Trace { tell: self.shared.trace.as_ref()?, host: &ssh.host, secrets: &context.secrets })
    }

    /// Logs in, and starts an agent.
    fn start_agent(&self, context: &Context, cancel: &Cancel) -> Result<(Peer, Info), Failure> {
        let ssh = if let Connection::Ssh(ssh) = &self.connection { Some(&**ssh) } else { None };
        let mut retries = ssh::Retries::new(ssh);
        let offers = self.shared.offers();
        let text = bootstrap::login_text(&self.shell, offers);
        let stall = loop {
            let (mut peer, mut answers) = self.start(&text, None, context, cancel)?;
            let mut watch = Watch { cancel, patience: self.silence(), answer: &mut |peer| answers.answer(peer) };
            let outcome = bootstrap::complete(&mut peer, offers, &mut watch);
            ssh.and_then(|ssh| self.trace(ssh, context)).inspect(|trace| trace.login(&peer, outcome.as_ref().err()));
            let stall = match outcome {
                Ok(info) => {
                    peer.said.clear();
                    self.agentless.store(false, Ordering::Relaxed);
                    return Ok((peer, info));
                }
                Err(stall) => stall,
            };
            drop(peer);
            let logins = lock(&self.shared.open).len();
            let Some(pause) = retries.pause(&stall, answers.has_answered(), logins) else { break stall };
            cancel.sleep(pause)?;
        };
        let was_turned_away = matches!(stall, Stall::Ended(Some(ssh::FAILED), _) | Stall::Refused(_));
        self.was_turned_away.store(was_turned_away, Ordering::Relaxed);
        // Only ssh has a status of its own, which tells its failures from the shell's.
        let shell_failed = ssh.is_some() && matches!(stall, Stall::Ended(Some(0..ssh::FAILED), _));
        self.shell_failed.store(shell_failed, Ordering::Relaxed);
        self.agentless.store(shell_failed || matches!(stall, Stall::NoAgent(_)), Ordering::Relaxed);
        Err(self.failure(stall, cancel))
    }

    /// Starts the program that gives `text` to a shell on the machine, and gives what will answer its questions.
    pub fn start<'a>(
        &'a self,
        text: &str,
        timeout: Option<Duration>,
        context: &Context,
        cancel: &'a Cancel,
    ) -> Result<(Peer, Answers<'a>), Failure> {
        match &self.connection {
            Connection::Ssh(ssh) => self.start_ssh(ssh, text, timeout.unwrap_or(ssh.timeout), context, cancel),
            Connection::Container(container) => {
                Ok((container.start(text, self.shared.broker.is_some())?, Answers::new(None, None, cancel)))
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
        context: &Context,
        cancel: &'a Cancel,
    ) -> Result<(Peer, Answers<'a>), Failure> {
        let answers = |mark| Answers::new(mark, Some(ssh), cancel);
        if let Some(broker) = &self.shared.broker {
            self.trace(ssh, context)
                .inspect(|trace| trace.note("the policy's broker runs ssh, with options of its own"));
            let mut mark = None;
            let started = Peer::connect(|stream, errors| {
                let started =
                    broker.start_ssh(ssh, text, timeout, [stream, errors], context).map_err(std::io::Error::other)?;
                mark = started.1;
                Ok(started.0)
            });
            return Ok((started.map_err(|error| error.downcast().unwrap_or_else(ssh::unreachable))?, answers(mark)));
        }
        let words = ssh::command(ssh, text, timeout, self.fresh.load(Ordering::Relaxed)).map_err(ssh::unreachable)?;
        self.trace(ssh, context).inspect(|trace| trace.command(&words));
        let helper = match ssh.password {
            Some(_) => Some(self.shared.askpass().map_err(ssh::unreachable)?),
            None => askpass::is_interactive().then(|| self.shared.askpass().ok()).flatten(),
        };
        let started = Launch::spelled(words).and_then(|mut launch| {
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

    /// Forgets every agent, and gives the links to them.
    fn take_links(&self) -> Vec<Arc<Link>> {
        let others: Vec<_> = lock(&self.others).values().cloned().collect();
        let remotes = others.iter().filter_map(|other| other.slot.take()).chain(self.own.take());
        remotes.filter(|remote| remote.route == 0).map(|remote| remote.link).collect()
    }

    /// Makes the next task log in anew.
    pub fn reset(&self) {
        self.fresh.store(true, Ordering::Relaxed);
        self.is_last.store(false, Ordering::Relaxed);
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
        // A broker ends its ssh with the job.
        if matches!(self.connection, Connection::Ssh(_)) && self.prefetched.is_far(0) && self.shared.broker.is_none() {
            links.iter().for_each(|link| link.leave_if_idle());
        }
        links.iter().for_each(|link| link.hang_up());
        links
    }
}

pub(crate) fn become_failure(escalation: &Become, stall: Stall, cancel: &Cancel) -> Failure {
    let attempt = match escalation.method {
        BecomeMethod::Shell => format!("start the shell `{}`", escalation.shell.words.join(" ")),
        method => format!("become {} by {}", escalation.user, method.name()),
    };
    match stall {
        Stall::Ended(_, words) => Failure::Become(format!("Could not {attempt}: {words}")),
        Stall::Silent(words) => {
            Failure::Unreachable(format!("Timed out waiting to {attempt}. {words}").trim_end().into())
        }
        Stall::Refused(reason) => Failure::Become(reason),
        Stall::NoAgent(reason) => Failure::Agent(reason),
        Stall::Cancelled => interruption(cancel),
    }
}
