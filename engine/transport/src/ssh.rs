//! The system's OpenSSH client: its arguments, and what its failures mean.

use std::time::Duration;

use playbox_agent::remote::Stall;

use crate::{Failure, Ssh};

/// ssh's own status when it fails, as opposed to the command's.
pub(crate) const FAILED: i32 = 255;

/// The words that run `text` on the host. A `fresh` login never goes through a shared one of the user's.
pub(crate) fn command(ssh: &Ssh, text: &str, timeout: Duration, fresh: bool) -> Result<Vec<String>, String> {
    let split = |name: &str, words: &str| shlex::split(words).ok_or(format!("{name} has a quote that is never closed"));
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

/// Whether sshd turned the connection away for having too many logins under way (`MaxStartups`). Ansible's
/// five forks never meet that on a shared jump host, but our many can.
pub(crate) fn was_throttled(stall: &Stall) -> bool {
    let Stall::Ended(Some(FAILED), words) = stall else { return false };
    let host_is_down =
        ["open failed", "Could not resolve", "Permission denied", "Connection refused", "timed out", "Host key"];
    words.contains("_exchange_identification") && !host_is_down.iter().any(|sign| words.contains(sign))
}
