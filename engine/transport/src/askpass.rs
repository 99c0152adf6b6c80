//! Answering ssh's questions. Its helper program only relays them over ssh's standard error, which is
//! a socket to us, so a password is never in an argument, a variable or a file.

use std::ffi::OsString;
use std::fs::{OpenOptions, Permissions};
use std::io::{self, BufRead, BufReader, IsTerminal, Write};
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::PathBuf;
use std::sync::Mutex;

use playbox_agent::lock;
use playbox_agent::remote::{Peer, Refusal};
use rustix::event::PollFlags;
use rustix::termios::{LocalModes, OptionalActions, tcgetattr, tcsetattr};
use tempfile::TempDir;

use crate::{Cancel, Secret, Ssh, Sweeper};

const END: &[u8] = b"\0\n";

/// The helper, in a private folder that is removed with it.
pub struct Helper {
    folder: TempDir,
    sweeper: Mutex<Option<Sweeper>>,
    /// Begins a question. A host cannot guess it, so it cannot put questions to the user by printing them.
    pub mark: String,
}

impl Helper {
    pub fn create() -> io::Result<Self> {
        let variables = ["XDG_RUNTIME_DIR", "HOME"].into_iter().filter_map(std::env::var_os).map(PathBuf::from);
        let mut parents =
            [std::env::temp_dir()].into_iter().chain(variables).chain(["/var/tmp".into(), "/dev/shm".into()]);
        let unplaced = || {
            io::Error::other("no temporary folder is writable and allows programs, so ssh cannot be given a password")
        };
        parents.find_map(|parent| Self::create_in(parent).ok()).ok_or_else(unplaced)
    }

    pub fn create_in(parent: PathBuf) -> io::Result<Self> {
        let folder = tempfile::Builder::new()
            .prefix("playbox-ssh-")
            .rand_bytes(16)
            .permissions(Permissions::from_mode(0o700))
            .tempdir_in(parent)?;
        let mark = folder.path().file_name().unwrap_or_default().to_string_lossy().into_owned() + "?";
        // ssh waits for no answer to a notice, and ends the helper when the notice no longer applies.
        let script = format!(
            r#"#!/bin/sh
printf '%s%s:%s\0\n' '{mark}' "$SSH_ASKPASS_PROMPT" "$1" >&2
[ "$SSH_ASKPASS_PROMPT" = none ] && exit
IFS= read -r line <&2 && [ -n "$line" ] && printf '%s\n' "${{line#=}}"
"#
        );
        let helper = Self { sweeper: Mutex::new(Sweeper::of_path(folder.path()).ok()), folder, mark };
        OpenOptions::new()
            .write(true)
            .create_new(true)
            .mode(0o700)
            .open(helper.path())?
            .write_all(script.as_bytes())?;
        // This fails where the folder is mounted noexec.
        rustix::fs::access(helper.path(), rustix::fs::Access::EXEC_OK)?;
        Ok(helper)
    }

    /// Removes it now, since a thread that is left blocked may never let it be dropped.
    pub fn remove(&self) {
        let _ = std::fs::remove_dir_all(self.folder.path());
        lock(&self.sweeper).take();
    }

    fn path(&self) -> PathBuf {
        self.folder.path().join("askpass")
    }

    /// What makes ssh use the helper. Before version 8.4 it goes by `DISPLAY`.
    pub fn variables(&self) -> Vec<(OsString, OsString)> {
        let display = std::env::var_os("DISPLAY").unwrap_or("-".into());
        vec![
            ("SSH_ASKPASS".into(), self.path().into()),
            ("SSH_ASKPASS_REQUIRE".into(), "force".into()),
            ("DISPLAY".into(), display),
        ]
    }
}

/// Takes the first whole question out of what ssh has said.
fn question(mark: &str, said: &mut Vec<u8>) -> Option<String> {
    let find = |bytes: &[u8], part: &[u8]| bytes.windows(part.len()).position(|window| window == part);
    let start = find(said, mark.as_bytes())?;
    let length = find(&said[start..], END)?;
    let question = String::from_utf8_lossy(&said[start + mark.len()..start + length]).into_owned();
    said.drain(start..start + length + END.len());
    Some(question)
}

/// Whether there is a person to ask about a new host key or a key's passphrase.
pub(crate) fn is_interactive() -> bool {
    io::stdin().is_terminal()
}

/// The answers of one login.
pub(crate) struct Answers<'a> {
    /// That of the helper, if ssh has one.
    mark: Option<String>,
    ssh: Option<&'a Ssh>,
    /// The prompts that were given the password. A jump host has its own.
    answered: Vec<String>,
    cancel: &'a Cancel,
}

impl<'a> Answers<'a> {
    pub fn new(mark: Option<String>, ssh: Option<&'a Ssh>, cancel: &'a Cancel) -> Self {
        Self { mark, ssh, answered: Vec::new(), cancel }
    }

    pub fn has_answered(&self) -> bool {
        !self.answered.is_empty()
    }

    pub fn answer(&mut self, peer: &mut Peer) -> Result<bool, Refusal> {
        // Questions come before the command runs, so there is no need to search all that it prints.
        let mark = self.mark.as_ref().filter(|_| peer.said.len() < 64 << 10);
        let Some(question) = mark.and_then(|mark| question(mark, &mut peer.said)) else { return Ok(false) };
        let (kind, question) = question.split_once(':').unwrap_or_default();
        if kind == "none" {
            if is_interactive() {
                let _ = tell_person(question);
            }
            return Ok(true);
        }
        let confirmation = kind == "confirm" || question.contains("(yes/no");
        let answer = match self.password_for(question).filter(|_| !confirmation) {
            Some(_) if self.answered.iter().any(|answered| answered == question) => {
                return Err(Refusal::WrongLoginPassword);
            }
            Some(password) if password.0.contains('\n') => {
                return Err(Refusal::LineBreak("connection"));
            }
            Some(password) => {
                self.answered.push(question.to_owned());
                Some(password.0.clone())
            }
            None if is_interactive() => ask_person(question, confirmation, self.cancel).ok(),
            None => None,
        };
        peer.reply_on_errors(&answer.map(|answer| format!("={answer}")).unwrap_or_default());
        Ok(true)
    }

    fn password_for(&self, question: &str) -> Option<&'a Secret> {
        let (ssh, lowered) = (self.ssh?, question.to_lowercase());
        let is_wanted = match &ssh.password_prompt {
            Some(prompt) => question.contains(prompt),
            // Not a passphrase or a one-time code, nor the new password that an expired account is asked for.
            None => lowered.contains("password") && !lowered.contains("new password"),
        };
        ssh.password.as_ref().filter(|_| is_wanted)
    }
}

/// Shows a notice, such as that a security key waits to be touched.
fn tell_person(notice: &str) -> io::Result<()> {
    writeln!(OpenOptions::new().write(true).open("/dev/tty")?, "\n{notice}")
}

fn ask_person(question: &str, echo: bool, cancel: &Cancel) -> io::Result<String> {
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = lock(&TURN);
    cancel.check().map_err(io::Error::other)?;
    let mut terminal = OpenOptions::new().read(true).write(true).open("/dev/tty")?;
    let modes = tcgetattr(&terminal)?;
    let mut asking = modes.clone();
    asking.local_modes.set(LocalModes::ECHO, echo);
    asking.local_modes.insert(LocalModes::ECHONL);
    tcsetattr(&terminal, OptionalActions::Flush, &asking)?;
    let mut line = String::new();
    let read = write!(terminal, "\n{question}").and_then(|()| {
        while !playbox_agent::wait::ready(&terminal, PollFlags::IN, cancel.tick())? {
            cancel.check().map_err(io::Error::other)?;
        }
        BufReader::new(&terminal).read_line(&mut line)
    });
    tcsetattr(&terminal, OptionalActions::Now, &modes)?;
    read.map(|_| line.trim_end_matches(['\r', '\n']).to_owned())
}
