//! `become`: starting an agent, or a shell command, as another user by sudo, su or doas.

use std::path::Path;
use std::time::{Duration, Instant};

use super::bootstrap::{self, Offer};
use super::origin::Start;
use super::peer::{Peer, Refusal, Stall, Watch};
use crate::host::START_VARIABLE;
use crate::process::Launch;
use crate::protocol::{Become, BecomeMethod, Info, quote};
use crate::{Cancel, system};

const SUDO_PROMPT: &str = "[playbox] become password:";
const PROMPT_PAUSE: Duration = Duration::from_millis(300);

/// Starts an agent as the user of `escalation`, in `directory` unless the way there leads to another.
pub fn start_agent(
    escalation: &Become,
    offers: &[Offer],
    directory: &Path,
    patience: Duration,
    cancel: &Cancel,
) -> Result<(Peer, Info), Stall> {
    let mut start = Start { time: system::timestamp(), directory: directory.into() };
    // sudo stays for as long as the agent does, and would keep that folder's file system from being unmounted.
    let directory =
        if needs_directory(escalation) { std::mem::replace(&mut start.directory, "/".into()) } else { "/".into() };
    let directory = &directory;
    let mut peer = match start_shell(escalation, false, directory, patience, cancel) {
        // sudo's `requiretty`, doas with a password, and BusyBox's su. Most need none, and are faster without.
        Err(Stall::Ended(_, words)) if wants_terminal(escalation, &words) => {
            start_shell(escalation, true, directory, patience, cancel)
        }
        started => started,
    }?;
    // The script goes by the input, since `sudo -i` would expand its variables in an argument. The
    // braces make the shell read all of it before it runs any.
    let mut watch = Watch { cancel, patience, answer: &mut |_| Ok(false) };
    let script = bootstrap::become_script(&escalation.shell, offers);
    let script = format!("{{ export {START_VARIABLE}={}; {script}; exit; }}\n", quote(&start.text()));
    peer.tell(&playbox_spelling::bytes(&script), &mut watch)?;
    let info = bootstrap::complete(&mut peer, offers, &mut watch)?;
    peer.said.clear();
    Ok((peer, info))
}

/// Whether a path among its settings is relative.
fn needs_directory(escalation: &Become) -> bool {
    let texts = [&escalation.executable, &escalation.flags].into_iter().flatten().chain(&escalation.shell.words);
    let is_relative = |word: &str| word.contains(['/', '.']) && !word.starts_with(['/', '-']);
    texts.flat_map(|text| text.split_whitespace()).any(is_relative)
        || escalation.directory.is_some()
        || escalation.shell.folders.own.as_ref().is_some_and(|folder| !folder.0.starts_with(['/', '~', '$']))
}

/// Whether a program that ended with these words might have worked on a terminal.
pub fn wants_terminal(escalation: &Become, words: &str) -> bool {
    // Messages may be translated, so with a password to give, the second try does not depend on them.
    words.contains("tty")
        || words.contains("terminal")
        || (escalation.method == BecomeMethod::Doas && escalation.password.is_some())
}

fn start_shell(
    escalation: &Become,
    on_terminal: bool,
    directory: &Path,
    patience: Duration,
    cancel: &Cancel,
) -> Result<Peer, Stall> {
    // su wants its terminal as its input. The output is a socket, so the shell can read from that.
    let as_input = on_terminal && escalation.method == BecomeMethod::Su;
    let text = format!("{}; exec /bin/sh{}", bootstrap::announcement("started"), if as_input { " 0<&1" } else { "" });
    let words = command(escalation, &text)?;
    let started = Launch::spelled(&words).and_then(|launch| {
        let launch = Launch { directory: Some(directory.into()), ..launch };
        if on_terminal { Peer::start_on_terminal(launch, as_input) } else { Peer::start(launch) }
    });
    let mut peer = started.map_err(|error| {
        Stall::Refused(crate::protocol::Error::from_io(format_args!("run {}", words[0]), error).message)
    })?;
    let mut prompts = Prompts::new(escalation);
    peer.next_line(&mut Watch { cancel, patience, answer: &mut |peer| prompts.answer(peer) })
        .map_err(|stall| prompts.explain(stall))?;
    Ok(peer)
}

/// The words that give `text` to a shell as the other user.
pub fn command(escalation: &Become, text: &str) -> Result<Vec<String>, Refusal> {
    let split = |name, words: &str| shlex::split(words).ok_or(Refusal::OpenQuote(name));
    let Become { method, user, password, flags, executable, directory, shell, .. } = escalation;
    if *method == BecomeMethod::Shell {
        return Ok(shell.running(text));
    } else if user.starts_with('-') {
        return Err(Refusal::User(user.clone()));
    }
    let mut words =
        split("become_exe", executable.as_deref().filter(|words| !words.trim().is_empty()).unwrap_or(method.name()))?;
    let mut flags =
        split("become_flags", flags.as_deref().unwrap_or(if *method == BecomeMethod::Sudo { "-H" } else { "" }))?;
    if password.is_some() && *method != BecomeMethod::Su {
        flags = flags.into_iter().filter_map(allow_prompt).collect();
    }
    let has_askpass = flags.iter().any(|flag| matches!(flag.as_str(), "-A" | "--askpass"));
    words.extend(flags);
    let asking: &[&str] = match (method, password) {
        (BecomeMethod::Sudo, None) if has_askpass => &[],
        (BecomeMethod::Sudo, Some(_)) => &["-S", "-p", SUDO_PROMPT],
        (BecomeMethod::Sudo | BecomeMethod::Doas, None) => &["-n"],
        _ => &[],
    };
    words.extend(asking.iter().map(|word| (*word).to_owned()));
    let shell = shell.running(text);
    let su = *method == BecomeMethod::Su;
    if !user.is_empty() {
        words.extend((!su).then(|| "-u".into()).into_iter().chain([user.clone()]));
    }
    words.extend(if su { vec!["-c".into(), join(shell)] } else { shell });
    if let Some(directory) = directory {
        words.splice(..0, ["/bin/sh", "-c", r#"cd -- "$1" && shift && exec "$@""#, "sh", directory].map(Into::into));
    }
    Ok(words)
}

/// Takes `-n`, which forbids a prompt, out of a flag such as `-Hn`.
fn allow_prompt(flag: String) -> Option<String> {
    let switches =
        flag.strip_prefix('-').is_some_and(|letters| letters.chars().all(|letter| "AbEHiknPSs".contains(letter)));
    let flag = if switches { flag.replace('n', "") } else { flag };
    (flag != "-" && flag != "--non-interactive").then_some(flag)
}

/// Quotes words for a shell.
pub fn join(words: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    Vec::from_iter(words.into_iter().map(|word| quote(word.as_ref()))).join(" ")
}

/// Gives the password once, when it is asked for.
pub struct Prompts<'a> {
    escalation: &'a Become,
    answered: bool,
    /// Where a line that may be a prompt starts, and since when it has stood unfinished.
    suspected: Option<(usize, Instant)>,
    /// Where the last prompt on the output starts.
    printed_at: Option<usize>,
}

impl<'a> Prompts<'a> {
    pub fn new(escalation: &'a Become) -> Self {
        Self { escalation, answered: false, suspected: None, printed_at: None }
    }

    /// Whether a prompt is waiting. It is taken out of what the peer said.
    fn is_asked(&mut self, peer: &mut Peer) -> bool {
        let (start, line) = last_line(&peer.said);
        let sudo = self.escalation.method == BecomeMethod::Sudo;
        // A prompt in another language is told from the first part of a message only by the wait after it.
        let foreign = !sudo && line.ends_with([':', '：']);
        self.suspected =
            foreign.then(|| self.suspected.filter(|(at, _)| *at == start).unwrap_or((start, Instant::now())));
        if is_prompt(&line) || self.suspected.is_some_and(|(_, since)| since.elapsed() > PROMPT_PAUSE) {
            peer.said.truncate(start);
            self.suspected = None;
            return true;
        }
        // BusyBox's su asks on its output.
        let (start, line) = last_line(peer.inbox.unread());
        !sudo && is_prompt(&line) && self.printed_at.replace(start) != Some(start)
    }

    pub fn answer(&mut self, peer: &mut Peer) -> Result<bool, Refusal> {
        if !self.is_asked(peer) {
            return Ok(false);
        }
        match &self.escalation.password {
            Some(password) if !self.answered => {
                if password.0.contains('\n') {
                    return Err(Refusal::LineBreak("become"));
                }
                peer.type_line(&password.0, self.escalation.method != BecomeMethod::Sudo);
                self.answered = true;
                Ok(true)
            }
            _ => Err(self.refusal()),
        }
    }

    fn refusal(&self) -> Refusal {
        let method = self.escalation.method.name();
        if self.answered { Refusal::WrongBecomePassword(method) } else { Refusal::NoBecomePassword(method) }
    }

    /// Words a failure over a password as Ansible does.
    pub fn explain(&self, stall: Stall) -> Stall {
        const SIGNS: [&str; 6] = [
            "password is required",
            "Authentication fail",
            "Authentication required",
            "Authorization required",
            "incorrect password",
            "authentication is required",
        ];
        match &stall {
            Stall::Ended(_, words)
                if SIGNS.iter().any(|sign| words.contains(sign))
                    && (self.answered || self.escalation.password.is_none()) =>
            {
                self.refusal().into()
            }
            _ => stall,
        }
    }
}

/// Where the unfinished last line starts, and its text.
fn last_line(bytes: &[u8]) -> (usize, String) {
    let start = bytes.iter().rposition(|byte| *byte == b'\n').map_or(0, |index| index + 1);
    (start, String::from_utf8_lossy(&bytes[start..]).trim_end().to_owned())
}

fn is_prompt(line: &str) -> bool {
    line.ends_with(':') && line.contains("assword")
}
