//! The system's OpenSSH client: its arguments, and what its failures mean.

use std::time::Duration;

use playbox_agent::remote::{Refusal, Stall};

use crate::{Failure, Ssh};

/// ssh's own status when it fails, as opposed to the command's.
pub(crate) const FAILED: i32 = 255;

/// The words that run `text` on the host. A `fresh` login never goes through a shared one of the user's.
pub(crate) fn command(ssh: &Ssh, text: &str, timeout: Duration, fresh: bool) -> Result<Vec<String>, Refusal> {
    let split = |name, words: &str| shlex::split(words).ok_or(Refusal::OpenQuote(name));
    let option = |setting: String| ["-o".to_owned(), setting];
    let seconds = timeout.as_secs().max(1);
    // Where an option is given twice, ssh takes the first. A master of ours would outlive the run.
    let mut words = vec![ssh.executable.clone()];
    words.extend(option("ControlMaster=no".into()));
    words.extend(fresh.then(|| option("ControlPath=none".into())).into_iter().flatten());
    words.extend(split("ssh_args", &ssh.args)?);
    let mut settings = Vec::new();
    settings.extend((!ssh.host_key_checking).then(|| "StrictHostKeyChecking=no".to_owned()));
    settings.extend(ssh.port.map(|port| format!("Port={port}")));
    settings.extend(ssh.private_key_file.as_ref().map(|file| format!("IdentityFile={}", quote(file))));
    if ssh.password.is_none() {
        settings.extend(["KbdInteractiveAuthentication=no".into(), "PasswordAuthentication=no".into()]);
    }
    settings.extend(ssh.user.as_ref().map(|user| format!("User={}", quote(user))));
    settings.push(format!("ConnectTimeout={seconds}"));
    words.extend(settings.into_iter().flat_map(option));
    words.extend(split("ssh_common_args", &ssh.common_args)?);
    words.extend(split("ssh_extra_args", &ssh.extra_args)?);
    // These also keep a firewall from forgetting a login that idles while other hosts work.
    words.extend(
        [format!("ServerAliveInterval={seconds}"), "ServerAliveCountMax=4".into()].into_iter().flat_map(option),
    );
    // A terminal would garble the protocol.
    words.extend(["-T", "--", &ssh.host, text].map(Into::into));
    Ok(words)
}

fn quote(value: &str) -> String {
    format!("\"{}\"", value.replace('"', "\\\""))
}

pub(crate) fn unreachable(reason: impl std::fmt::Display) -> Failure {
    let mut message = format!("Failed to connect to the host via ssh: {reason}");
    if message.contains("No user exists for uid") {
        message.push_str(". Install nss_wrapper (libnss-wrapper on Debian), with which playbox gives ssh an account");
    } else if message.contains("Too many open files") {
        message.push_str(". Raise the limit with `ulimit -n`, or lower --forks");
    }
    Failure::Unreachable(message)
}

/// Decides whether a login that failed is tried again.
pub(crate) struct Retries {
    /// `ssh_retries`, if it is ssh that logs in.
    allowed: Option<u32>,
    failed: u32,
    throttled: u32,
    /// How many times in a row it was turned away while nobody else got in, and how many had by then.
    in_vain: (u32, usize),
}

impl Retries {
    /// While other logins get through, a busy jump host is working off its queue.
    const MOST_IN_VAIN: u32 = 6;
    const MOST_THROTTLED: u32 = 60;
    const MOST_CUT: u32 = 3;

    pub fn new(ssh: Option<&Ssh>) -> Self {
        Self { allowed: ssh.map(|ssh| ssh.retries), failed: 0, throttled: 0, in_vain: (0, 0) }
    }

    /// How long to wait before the next try, if there is one. `logins` is how many the run has made.
    pub fn pause(&mut self, stall: &Stall, was_asked: bool, logins: usize) -> Option<Duration> {
        let allowed = self.allowed?;
        self.in_vain = (if self.in_vain.1 == logins { self.in_vain.0 + 1 } else { 1 }, logins);
        let is_patient = self.in_vain.0 <= Self::MOST_IN_VAIN && self.throttled < Self::MOST_THROTTLED;
        // After a question, it was the answer that was turned away, and more of those can lock the account.
        if (was_throttled(stall) && !was_asked && is_patient) || (was_cut(stall) && self.throttled < Self::MOST_CUT) {
            self.throttled += 1;
            Some(Duration::from_millis(fastrand::u64(25..75) << (self.throttled - 1).min(5)))
        } else if matches!(stall, Stall::Ended(Some(FAILED), _) | Stall::Silent(_)) && self.failed < allowed {
            self.failed += 1;
            Some(Duration::from_secs((1 << (self.failed - 1).min(5)) - 1))
        } else {
            None
        }
    }
}

/// Whether sshd turned the connection away for having too many logins under way (`MaxStartups`). Ansible's
/// five forks never meet that on a shared jump host, but our many can.
fn was_throttled(stall: &Stall) -> bool {
    let Stall::Ended(Some(FAILED), words) = stall else { return false };
    // Since version 9.5, ssh no longer says at which step the connection was closed.
    let was_closed = ["_exchange_identification", "Connection closed by ", "Connection reset by "];
    let has_another_cause = [
        "open failed",
        "Could not resolve",
        "Permission denied",
        "Connection refused",
        "No route to host",
        "is unreachable",
        "timed out",
        "Host key",
        "authentication failures",
    ];
    was_closed.iter().any(|sign| words.contains(sign)) && !has_another_cause.iter().any(|sign| words.contains(sign))
}

/// Trying again after one of these would only lock the account.
pub(crate) const REFUSALS: [&str; 3] =
    ["Permission denied", "Host key verification failed", "Too many authentication failures"];

/// Whether a login that reached its host broke off. Nothing has run by then, so it can be tried again.
fn was_cut(stall: &Stall) -> bool {
    const SIGNS: [&str; 4] = ["Connection closed by", "closed by remote host", "Connection reset by", "Broken pipe"];
    let words = match stall {
        Stall::Ended(Some(FAILED), words) => words,
        // ssh was killed.
        Stall::Ended(Some(..0), _) => return true,
        _ => return false,
    };
    // A jump host that cannot reach the host closes the connection too, but before there is any greeting.
    SIGNS.iter().any(|sign| words.contains(sign))
        && !REFUSALS.iter().chain(&["UNKNOWN port", "_exchange_identification"]).any(|sign| words.contains(sign))
}
