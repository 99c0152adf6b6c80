//! Questions on the terminal. Where there is none, only a password is read, from standard input.

use std::fs::File;
use std::io::{self, BufRead, BufReader, IsTerminal, Read, Write};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use playbox_transport::Cancel;
use playbox_value::{Error, Result};
use rustix::termios::{self, LocalModes, OptionalActions, SpecialCodeIndex, Termios};

use crate::output::{self, console};
use crate::signals;

/// CI often leaves standard input open with nobody behind it, and a job must not hang on that.
const PATIENCE_WITH_PIPE: Duration = Duration::from_secs(3);

/// The terminal and its modes, while echo is off.
static SILENCED: Mutex<Option<(File, Termios)>> = Mutex::new(None);

/// Answers a run's questions. As in Ansible, a run whose input is redirected is not interactive.
pub struct Terminal;

impl playbox_runner::Prompter for Terminal {
    fn ask(&self, question: &str, echo: bool) -> io::Result<Option<String>> {
        if io::stdin().is_terminal() { ask(question, echo) } else { Ok(None) }
    }

    fn attend_pause(&self, duration: Duration, cancel: &Cancel) -> io::Result<bool> {
        let Some(mut terminal) = own_terminal().filter(|_| io::stdin().is_terminal()) else { return Ok(false) };
        signals::watch();
        change_modes(&terminal, |modes| {
            // Ctrl-C arrives as a key, and a read gives up after a tenth of a second.
            modes.local_modes.remove(LocalModes::ECHO | LocalModes::ICANON | LocalModes::ISIG);
            modes.special_codes[SpecialCodeIndex::VMIN] = 0;
            modes.special_codes[SpecialCodeIndex::VTIME] = 1;
        })?;
        console().hold_footer(true);
        let watched = watch_keys(&mut terminal, duration, cancel);
        restore_terminal();
        console().hold_footer(false);
        watched.map(|()| true)
    }
}

/// Returns when the time is up, or when the user has pressed Ctrl-C and chosen how to go on.
fn watch_keys(terminal: &mut File, duration: Duration, cancel: &Cancel) -> io::Result<()> {
    const CTRL_C: u8 = 3;
    terminal.write_all(b"(Press Ctrl-C and then C to continue early, or Ctrl-C and then A to abort)\n")?;
    let (started, mut is_choosing) = (Instant::now(), false);
    while (is_choosing || started.elapsed() < duration) && cancel.check().is_ok() {
        let mut key = [0];
        match terminal.read(&mut key).map(|_| key[0].to_ascii_lowercase()) {
            Ok(CTRL_C) if !is_choosing => {
                terminal.write_all(b"Press C to continue the play, or A to abort\n")?;
                is_choosing = true;
            }
            Ok(b'c') if is_choosing => break,
            Ok(b'a' | CTRL_C) if is_choosing => {
                signals::cancellation().cancel();
                break;
            }
            Err(error) if error.kind() != io::ErrorKind::Interrupted => return Err(error),
            _ => {}
        }
    }
    Ok(())
}

/// Asks for a password. `alternative` is the flag that gives it without a terminal.
pub fn password(question: &str, alternative: &str) -> Result<String> {
    // A terminal there is one that this job may not read.
    if own_terminal().is_none() && !io::stdin().is_terminal() {
        let (sender, receiver) = mpsc::channel();
        std::thread::spawn(move || sender.send(io::stdin().lines().next().transpose()));
        let piped = receiver.recv_timeout(PATIENCE_WITH_PIPE).unwrap_or(Ok(None));
        if let Some(password) = piped.map_err(|error| Error::io("cannot read", "standard input", &error))? {
            output::hide(&password);
            return Ok(password);
        }
    }
    answer(question, false, alternative)
}

pub fn answer(question: &str, echo: bool, alternative: &str) -> Result<String> {
    let subject = question.trim_end_matches([':', ' ']);
    ask(question, echo).map_err(|error| Error::io("cannot ask for", subject, &error))?.ok_or_else(|| {
        Error::new(format!("there is no terminal to answer \"{subject}\"")).with_hint(format!("use {alternative}"))
    })
}

fn own_terminal() -> Option<File> {
    // A background job that reads its terminal is stopped.
    let is_ours = |terminal: &File| termios::tcgetpgrp(terminal).is_ok_and(|group| group == rustix::process::getpgrp());
    File::options().read(true).write(true).open("/dev/tty").ok().filter(is_ours)
}

fn ask(question: &str, echo: bool) -> io::Result<Option<String>> {
    let Some(mut terminal) = own_terminal() else { return Ok(None) };
    signals::watch();
    if !echo {
        change_modes(&terminal, |modes| {
            modes.local_modes.remove(LocalModes::ECHO);
            modes.local_modes.insert(LocalModes::ECHONL);
        })?;
    }
    console().hold_footer(true);
    let question = output::printable(&output::masking::mask_notice(question)).into_owned();
    let answer = terminal.write_all(question.as_bytes()).and_then(|()| read_line(terminal));
    restore_terminal();
    console().hold_footer(false);
    if let (false, Ok(Some(typed))) = (echo, &answer) {
        output::hide(typed);
    }
    answer
}

fn change_modes(terminal: &File, change: impl FnOnce(&mut Termios)) -> io::Result<()> {
    let mut modes = termios::tcgetattr(terminal)?;
    *SILENCED.lock().unwrap_or_else(PoisonError::into_inner) = Some((terminal.try_clone()?, modes.clone()));
    change(&mut modes);
    Ok(termios::tcsetattr(terminal, OptionalActions::Now, &modes)?)
}

pub fn restore_terminal() {
    if let Some((terminal, modes)) = SILENCED.lock().unwrap_or_else(PoisonError::into_inner).take() {
        // It fails only if the terminal is gone.
        let _ = termios::tcsetattr(terminal, OptionalActions::Now, &modes);
    }
}

/// Reads on another thread, so that Ctrl-C ends the wait.
fn read_line(terminal: File) -> io::Result<Option<String>> {
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || sender.send(BufReader::new(terminal).lines().next().transpose()));
    loop {
        match receiver.recv_timeout(Duration::from_millis(50)) {
            Ok(line) => return line,
            Err(RecvTimeoutError::Timeout) if !signals::is_interrupted() => {}
            Err(_) => return Err(io::ErrorKind::Interrupted.into()),
        }
    }
}
