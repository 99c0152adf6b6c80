//! A child, such as `ssh` or `sudo`, that leads to an agent: its prompts, its noise and its bytes.

use std::fs::File;
use std::io::{self, Read, Write};
use std::net::Shutdown;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::sync::Arc;
use std::time::Duration;

use rustix::event::{PollFd, PollFlags};
use rustix::fs::{Mode, OFlags};
use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};
use rustix::termios::{LocalModes, OptionalActions, tcgetattr, tcsetattr};
use serde::{Deserialize, Serialize};

use super::wire::Inbox;
use crate::Cancel;
use crate::process::{Launch, Process};
use crate::protocol::WHOLE_LIMIT;
use crate::wait::{self, Deadline};

/// Begins each line that is ours, among those of a banner or a shell's profile.
pub(super) const MARK: &str = "playbox-agent:";
/// How much a login may print before the agent starts.
const MOST_NOISE: usize = 4 << 20;
/// How much of what a peer said is kept for messages.
const KEPT: usize = 16 << 10;

/// Why no agent came up.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Stall {
    /// The peer ended first, with this status and these last words.
    Ended(Option<i32>, String),
    /// It stayed silent, after these words.
    Silent(String),
    /// A password was wrong or missing, or the like.
    Refused(String),
    /// A shell was reached, but cannot start an agent.
    NoAgent(String),
    Cancelled,
}

/// Why a program cannot be started as the user set it up, or its prompt be answered.
#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    #[error("{0} has a quote that is never closed")]
    OpenQuote(&'static str),
    #[error("`{0}` is not a user that can be become")]
    User(String),
    #[error("The {0} password holds a line break")]
    LineBreak(&'static str),
    #[error("Missing {0} password")]
    NoBecomePassword(&'static str),
    #[error("Incorrect {0} password")]
    WrongBecomePassword(&'static str),
    #[error("Invalid/incorrect password: Permission denied, please try again.")]
    WrongLoginPassword,
}

impl From<Refusal> for Stall {
    fn from(refusal: Refusal) -> Self {
        Self::Refused(refusal.to_string())
    }
}

/// The terms of a dialogue with a peer.
pub struct Watch<'a> {
    pub cancel: &'a Cancel,
    /// The longest wait for each step.
    pub patience: Duration,
    /// Answers any prompt in `Peer::said`, and says whether there was one. An error is the reason to give up.
    pub answer: &'a mut dyn FnMut(&mut Peer) -> Result<bool, Refusal>,
}

/// Dropping it stops the child.
pub struct Peer {
    pub process: Process,
    /// Its input and output, which never block.
    pub stream: Arc<UnixStream>,
    pub inbox: Inbox,
    /// What it wrote to its errors and its terminal.
    pub said: Vec<u8>,
    /// Whether `said` is kept whole, and not just its end.
    pub keeps_all: bool,
    /// Its errors. This is a socket too, which is how an askpass helper gets its answer.
    errors: Option<Arc<File>>,
    terminal: Option<Arc<File>>,
    /// The child's end, held so that the terminal stays open while the child closes and reopens it.
    terminal_held: Option<OwnedFd>,
    ended: bool,
}

impl Peer {
    pub fn start(launch: Launch) -> io::Result<Self> {
        Self::connect(|stream, errors| launch.start([stream.as_fd(), stream.as_fd(), errors.as_fd()]))
    }

    /// Gives the child a terminal of its own, which with `as_input` is its standard input too.
    #[allow(unsafe_code)]
    pub fn start_on_terminal(launch: Launch, as_input: bool) -> io::Result<Self> {
        let (ours, theirs) = open_terminal()?;
        let controlling = theirs.try_clone()?;
        let mut peer = Self::connect(|stream, errors| {
            let mut command = std::process::Command::new(launch.program);
            command.args(launch.arguments.iter().skip(1)).env_clear().envs(launch.environment);
            command
                .stdin(if as_input { theirs.try_clone()? } else { stream.try_clone()? })
                .stdout(stream)
                .stderr(errors);
            if let Some(directory) = launch.directory {
                command.current_dir(directory);
            }
            let attach = move || {
                nix::sys::signal::SigSet::empty().thread_set_mask()?;
                rustix::process::setsid()?;
                Ok(rustix::process::ioctl_tiocsctty(&controlling)?)
            };
            // SAFETY: between `fork` and `exec` it only makes system calls.
            unsafe { command.pre_exec(attach) };
            Process::adopt(command.spawn()?.id() as i32)
        })?;
        (peer.terminal, peer.terminal_held) = (Some(Arc::new(ours)), Some(theirs));
        Ok(peer)
    }

    /// `start` gives the child its input and output, and its errors.
    pub fn connect(start: impl FnOnce(OwnedFd, OwnedFd) -> io::Result<Process>) -> io::Result<Self> {
        let ((stream, their_stream), (errors, their_errors)) = (UnixStream::pair()?, UnixStream::pair()?);
        stream.set_nonblocking(true)?;
        errors.set_nonblocking(true)?;
        Ok(Self {
            process: start(their_stream.into(), their_errors.into())?.into_peer(),
            stream: Arc::new(stream),
            inbox: Inbox::default(),
            said: Vec::new(),
            keeps_all: false,
            errors: Some(Arc::new(OwnedFd::from(errors).into())),
            terminal: None,
            terminal_held: None,
            ended: false,
        })
    }

    /// Whether its output has ended.
    pub fn has_ended(&self) -> bool {
        self.ended
    }

    /// Waits at most `longest` for anything to arrive, or with `writing`, for room to send. Says whether output came.
    pub fn listen(&mut self, longest: Duration, writing: bool) -> bool {
        let wanted = if writing { PollFlags::IN | PollFlags::OUT } else { PollFlags::IN };
        let stream = (!self.ended).then(|| PollFd::new(&self.stream, wanted));
        let voices =
            [&self.errors, &self.terminal].into_iter().flatten().map(|voice| PollFd::new(voice, PollFlags::IN));
        let mut descriptors: Vec<_> = stream.into_iter().chain(voices).collect();
        if !matches!(wait::poll(&mut descriptors, longest), Ok(true)) {
            return false;
        }
        if descriptors.iter().skip(usize::from(!self.ended)).any(|descriptor| !descriptor.revents().is_empty()) {
            self.hear();
        }
        match self.inbox.fill(&*self.stream) {
            Ok(1..) => return true,
            Err(error) if wait::is_transient(&error) => {}
            _ => self.ended = true,
        }
        false
    }

    /// Its errors and its terminal, for a caller that does its own waiting before `hear`.
    pub fn voices(&self) -> impl Iterator<Item = Arc<File>> {
        [self.errors.clone(), self.terminal.clone()].into_iter().flatten()
    }

    /// Reads from its errors and its terminal, and says whether anything came.
    pub fn hear(&mut self) -> bool {
        let mut buffer = [0; 16 << 10];
        let before = self.said.len();
        for voice in [&mut self.errors, &mut self.terminal] {
            match voice.as_mut().map(|voice| voice.read(&mut buffer)) {
                Some(Ok(count @ 1..)) => self.said.extend_from_slice(&buffer[..count]),
                Some(Err(error)) if wait::is_transient(&error) => {}
                _ => *voice = None,
            }
        }
        let heard = self.said.len() > before;
        if !self.keeps_all && self.said.len() > 2 * KEPT {
            self.said.drain(..self.said.len() - KEPT);
        }
        heard
    }

    /// Answers a prompt, on the terminal if there is one and otherwise on the input.
    pub fn type_line(&mut self, line: &str, on_terminal: bool) {
        let line = format!("{line}\n");
        // If this fails the child has ended, and its last words say why.
        let _ = match &mut self.terminal {
            Some(terminal) if on_terminal => terminal.write_all(line.as_bytes()),
            _ => (&*self.stream).write_all(line.as_bytes()),
        };
    }

    /// Answers an askpass helper.
    pub fn reply_on_errors(&mut self, line: &str) {
        let _ = self.errors.as_mut().map(|errors| errors.write_all(format!("{line}\n").as_bytes()));
    }

    /// One wait of a dialogue. An answered prompt starts the patience anew.
    fn step(&mut self, watch: &mut Watch, deadline: &mut Deadline, writing: bool) -> Result<(), Stall> {
        if watch.cancel.is_cancelled() {
            return Err(Stall::Cancelled);
        }
        if self.ended {
            let words = self.last_words();
            return Err(Stall::Ended(self.process.status(), words));
        }
        if deadline.passed() {
            return Err(Stall::Silent(self.words()));
        }
        self.listen(deadline.within(watch.cancel.tick()), writing);
        if (watch.answer)(self)? {
            *deadline = Deadline::after(watch.patience);
        }
        Ok(())
    }

    /// Skips to the next line of ours, and gives the rest of it.
    pub fn next_line(&mut self, watch: &mut Watch) -> Result<String, Stall> {
        let mut deadline = Deadline::after(watch.patience);
        let mut searched = 0;
        loop {
            let unread = self.inbox.unread();
            let Some(length) = unread[searched..].iter().position(|byte| *byte == b'\n') else {
                if unread.len() > MOST_NOISE {
                    return Err(Stall::Refused("it printed more than 4 MiB before the agent could start".into()));
                }
                self.step(watch, &mut deadline, false)?;
                continue;
            };
            let ours = unread[searched..searched + length].strip_prefix(MARK.as_bytes());
            searched += length + 1;
            if let Some(line) = ours.map(|line| String::from_utf8_lossy(line).trim().to_owned()) {
                self.inbox.take(searched);
                return Ok(line);
            }
        }
    }

    /// Waits for `ready` to find what it wants among the bytes that arrive.
    pub fn receive<T>(
        &mut self,
        watch: &mut Watch,
        ready: impl Fn(&mut Inbox) -> io::Result<Option<T>>,
    ) -> Result<T, Stall> {
        let mut deadline = Deadline::after(watch.patience);
        loop {
            match ready(&mut self.inbox) {
                Ok(Some(found)) => return Ok(found),
                Ok(None) => self.step(watch, &mut deadline, false)?,
                Err(error) => return Err(Stall::Refused(error.to_string())),
            }
        }
    }

    /// Sends `bytes`, while still listening, so that neither side waits for the other.
    pub fn tell(&mut self, mut bytes: &[u8], watch: &mut Watch) -> Result<(), Stall> {
        let mut deadline = Deadline::after(watch.patience);
        while !bytes.is_empty() {
            match (&*self.stream).write(bytes) {
                Ok(count) => (bytes, deadline) = (&bytes[count..], Deadline::after(watch.patience)),
                Err(error) if wait::is_transient(&error) => self.step(watch, &mut deadline, true)?,
                // It has stopped reading. What it says next tells why.
                Err(_) => break,
            }
            self.check_size()?;
        }
        Ok(())
    }

    fn check_size(&self) -> Result<(), Stall> {
        let fits = self.inbox.unread().len() + self.said.len() <= WHOLE_LIMIT;
        if fits { Ok(()) } else { Err(Stall::Refused("it printed more than 256 MiB".into())) }
    }

    /// Sends the last input, and collects the output until the child ends. Gives its status.
    pub fn finish(&mut self, input: &[u8], watch: &mut Watch) -> Result<Option<i32>, Stall> {
        let mut collect = || {
            self.tell(input, watch)?;
            let _ = self.stream.shutdown(Shutdown::Write);
            loop {
                self.step(watch, &mut { Deadline::NEVER }, false)?;
                self.check_size()?;
            }
        };
        let Err::<std::convert::Infallible, _>(stall) = collect();
        if let Stall::Ended(status, _) = stall { Ok(status) } else { Err(stall) }
    }

    /// Waits a moment for the child to end, and gives what it said.
    pub fn last_words(&mut self) -> String {
        let deadline = Deadline::after(Duration::from_secs(2));
        self.process.wait(deadline);
        while self.hear() && !deadline.passed() {}
        self.words()
    }

    /// The end of what it said, or failing that of what it printed, as plain text.
    fn words(&self) -> String {
        let bytes = if self.said.trim_ascii().is_empty() && !self.keeps_all { self.inbox.unread() } else { &self.said };
        let text = String::from_utf8_lossy(&bytes[bytes.len().saturating_sub(2000)..]);
        text.trim().chars().filter(|character| *character == '\n' || !character.is_control()).collect()
    }
}

impl Drop for Peer {
    fn drop(&mut self) {
        // `sudo` may be beyond our signals, but ends with its input or its terminal.
        let _ = self.stream.shutdown(Shutdown::Both);
        (self.terminal, self.terminal_held) = (None, None);
        self.process.terminate();
    }
}

/// Our end and the child's end of a new terminal, which does not echo.
fn open_terminal() -> io::Result<(File, OwnedFd)> {
    let ours = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY)?;
    rustix::io::fcntl_setfd(&ours, rustix::io::FdFlags::CLOEXEC)?;
    grantpt(&ours)?;
    unlockpt(&ours)?;
    let theirs =
        rustix::fs::open(ptsname(&ours, Vec::new())?, OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC, Mode::empty())?;
    let mut modes = tcgetattr(&theirs)?;
    modes.local_modes.remove(LocalModes::ECHO);
    tcsetattr(&theirs, OptionalActions::Now, &modes)?;
    rustix::io::ioctl_fionbio(&ours, true)?;
    Ok((ours.into(), theirs))
}
