//! The WIT's `connection`: shell text for a host that need not have an agent.

use std::sync::atomic::Ordering;
use std::time::Duration;

use playbox_agent::protocol::{Command, Error, ErrorKind, Folder, Output, SessionSettings, Shell, quote};
use playbox_agent::remote::escalate::{self, Prompts};
use playbox_agent::remote::{Peer, Stall, Watch, bootstrap};
use playbox_agent::system;

use crate::machine::login::become_failure;
use crate::{Answer, Cancel, Connection, Failure, Machine, ssh};

const NO_TERMINAL: &str = "playbox has no terminal for `become` on a host where its agent cannot run";

impl Machine {
    /// The WIT's `connection.run`. It goes through the agent where there can be one, which saves a login.
    pub fn raw(&self, text: &str, shell: Option<&str>, stdin: &[u8], cancel: &Cancel) -> Answer<Output> {
        let mut answer = self.run_text(text, shell, stdin, cancel)?;
        if let (Ok(output), true) = (&mut answer, self.imitates_terminal) {
            output.stdout = output.stdout.split(|byte| *byte == b'\n').collect::<Vec<_>>().join(&b"\r\n"[..]);
        }
        Ok(answer)
    }

    fn run_text(&self, text: &str, shell: Option<&str>, stdin: &[u8], cancel: &Cancel) -> Answer<Output> {
        self.admit(crate::Act::Shell)?;
        let _disturbance = self.disturb()?;
        let text = &if shell == Some("/bin/sh") { self.preamble() + text } else { text.to_owned() };
        if self.is_local() {
            return timed(|| self.through_agent(text, shell, stdin, cancel));
        }
        if !self.login.agentless.load(Ordering::Relaxed) {
            match self.connect(cancel) {
                Ok(()) => return timed(|| self.through_agent(text, shell, stdin, cancel)),
                Err(Failure::Agent(_)) => {}
                Err(_) if self.login.agentless.load(Ordering::Relaxed) => {}
                Err(failure) => return Err(failure),
            }
        }
        let joined = |arguments: Vec<String>| escalate::join(self.joining_streams(arguments));
        let text = match shell {
            Some(shell) => joined([shell, "-c", text].map(Into::into).into()),
            None if !self.imitates_terminal || self.login.shell_failed.load(Ordering::Relaxed) => text.to_owned(),
            None if self.settings.escalation.is_some() => joined(self.settings.shell.running(text)),
            None => escalate::join(["/bin/sh", "-c", r#"exec "${SHELL:-/bin/sh}" -c "$1" 2>&1"#, "sh", text]),
        };
        timed(|| self.directly(&text, stdin, None, cancel).map(Ok))
    }

    fn joining_streams(&self, arguments: Vec<String>) -> Vec<String> {
        let joiner = ["/bin/sh", "-c", r#"exec "$@" 2>&1"#, "sh"].into_iter().filter(|_| self.imitates_terminal);
        joiner.map(str::to_owned).chain(arguments).collect()
    }

    /// Tells text for a POSIX shell of the shell settings, in variables that its programs do not inherit.
    fn preamble(&self) -> String {
        let Shell { words, folders, .. } = &self.settings.shell;
        let own = folders.own.iter().map(|folder| format!("playbox_remote_tmp={}; ", folder.word()));
        let system: Vec<_> = folders.system.iter().map(Folder::word).collect();
        let system = (!system.is_empty()).then(|| format!("playbox_system_tmpdirs={}; ", system.join(":")));
        let shell = (!words.is_empty()).then(|| format!("playbox_shell={}; ", quote(&escalate::join(words))));
        own.chain(system).chain(shell).collect()
    }

    /// Drops the login, and runs `text` by a new one.
    pub(crate) fn probe(&self, text: &str, timeout: Duration, cancel: &Cancel) -> Answer<Output> {
        self.admit(crate::Act::Shell)?;
        let _disturbance = self.disturb()?;
        self.reset();
        let answer = match &self.settings.connection {
            Connection::Ssh(_) | Connection::Container(_) => {
                match timed(|| self.directly(text, &[], Some(timeout), cancel).map(Ok)) {
                    // The host is up, and an agent can give `become` a terminal.
                    Err(Failure::Become(reason)) if reason.ends_with(NO_TERMINAL) => self.raw(text, None, &[], cancel),
                    answer => answer,
                }
            }
            Connection::Local { .. } => self.raw(text, None, &[], cancel),
        };
        match answer {
            Err(Failure::Unreachable(reason)) => Ok(Err(Error::new(ErrorKind::ConnectionFailed, reason))),
            answer => answer,
        }
    }

    fn through_agent(&self, text: &str, shell: Option<&str>, stdin: &[u8], cancel: &Cancel) -> Answer<Output> {
        let info = self.info(cancel)?;
        // Only sshd gives a command to the user's own shell.
        let over_ssh = matches!(self.settings.connection, Connection::Ssh(_)) && self.settings.escalation.is_none();
        let login_shell =
            info.environment.iter().find(|(name, _)| over_ssh && name == "SHELL").map(|(_, shell)| shell.as_str());
        let arguments = match shell.or(login_shell) {
            Some(shell) => [shell, "-c", text].map(Into::into).into(),
            None => self.settings.shell.running(text),
        };
        let command = Command { arguments: self.joining_streams(arguments), stdin: stdin.into(), ..Command::default() };
        Ok(self.session(SessionSettings::default(), cancel.clone()).run(vec![command], None)?.remove(0))
    }

    /// Runs `text` by a login of its own, which must come about within `timeout` if there is one.
    fn directly(
        &self,
        text: &str,
        stdin: &[u8],
        timeout: Option<Duration>,
        cancel: &Cancel,
    ) -> Result<Output, Failure> {
        let escalation = self.settings.escalation.as_ref().filter(|escalation| {
            escalation.flags.is_some() || self.settings.connection.user() != Some(&escalation.user)
        });
        // Plain text goes as it is, since the other end may be a device with no shell.
        let is_ssh = matches!(self.settings.connection, Connection::Ssh(_));
        let announced = escalation.is_some() || timeout.is_some() || !is_ssh;
        let mut text =
            if announced { format!("{}; {text}", bootstrap::announcement("started")) } else { text.to_owned() };
        if let Some(escalation) = escalation {
            text = escalate::join(
                escalate::command(escalation, &text).map_err(|refusal| Failure::Become(refusal.to_string()))?,
            );
        }
        let (mut peer, mut answers) = self.login.start(&text, timeout, &self.context, cancel)?;
        peer.keeps_all = true;
        if announced {
            let (mut prompts, mut refused) = (escalation.map(Prompts::new), false);
            let mut answer = |peer: &mut Peer| match (answers.answer(peer)?, &mut prompts) {
                (false, Some(prompts)) => prompts.answer(peer).inspect_err(|_| refused = true),
                (answered, _) => Ok(answered),
            };
            let started = peer.next_line(&mut Watch {
                cancel,
                patience: timeout.unwrap_or(self.login.silence()),
                answer: &mut answer,
            });
            match (started, escalation.zip(prompts)) {
                (Ok(_), _) => {}
                (Err(stall), Some((escalation, prompts)))
                    if refused || matches!(stall, Stall::Ended(Some(0..ssh::FAILED), _)) =>
                {
                    let stall = match prompts.explain(stall) {
                        Stall::Ended(status, words) if escalate::wants_terminal(escalation, &words) => {
                            Stall::Ended(status, format!("{}. {NO_TERMINAL}", words.trim_end_matches(['.', '\n'])))
                        }
                        stall => stall,
                    };
                    return Err(become_failure(escalation, stall, cancel));
                }
                // pam_nologin, while a machine starts or stops.
                (Err(Stall::Ended(_, words)), _) => return Err(self.login.unreachable(words)),
                (Err(stall), _) => return Err(self.login.failure(stall, cancel)),
            }
        }
        let mut watch = Watch { cancel, patience: Duration::MAX, answer: &mut |peer| answers.answer(peer) };
        match peer.finish(stdin, &mut watch).map_err(|stall| self.login.failure(stall, cancel))? {
            Some(status @ 0..ssh::FAILED) => Ok(Output {
                status,
                stdout: peer.inbox.unread().into(),
                stderr: std::mem::take(&mut peer.said),
                ..Output::default()
            }),
            _ => Err(self.login.unreachable(peer.last_words())),
        }
    }
}

/// Stamps the output by the controller's clock.
fn timed(run: impl FnOnce() -> Answer<Output>) -> Answer<Output> {
    let started = system::timestamp();
    let answer = run()?;
    let now = system::now();
    Ok(answer.map(|output| Output { started, ended: now.time, utc_offset: now.utc_offset, ..output }))
}
