//! Questions on the terminal. Where there is none, nothing waits for an answer.

use std::fs::File;
use std::io::{self, BufRead, BufReader, IsTerminal, Write};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use playbox_language::{Error, Result};
use rustix::termios::{self, LocalModes, OptionalActions, Termios};

use crate::output::{self, console};
use crate::signals;

/// The terminal and its modes, while echo is off.
static SILENCED: Mutex<Option<(File, Termios)>> = Mutex::new(None);

/// Answers a run's questions. As in Ansible, a run whose input is redirected is not interactive.
pub struct Terminal;

impl playbox_runner::Prompter for Terminal {
    fn ask(&self, question: &str, echo: bool) -> io::Result<Option<String>> {
        if io::stdin().is_terminal() { ask(question, echo) } else { Ok(None) }
    }
}

/// Asks for a password. `alternative` is the flag that gives it without a terminal.
pub fn password(question: &str, alternative: &str) -> Result<String> {
    answer(question, false, alternative)
}

pub fn answer(question: &str, echo: bool, alternative: &str) -> Result<String> {
    let subject = question.trim_end_matches([':', ' ']);
    ask(question, echo).map_err(|error| Error::io("cannot ask for", subject, &error))?.ok_or_else(|| {
        Error::new(format!("there is no terminal to answer \"{subject}\"")).with_hint(format!("use {alternative}"))
    })
}

fn ask(question: &str, echo: bool) -> io::Result<Option<String>> {
    // A background job that reads its terminal is stopped.
    let is_ours = |terminal: &File| termios::tcgetpgrp(terminal).is_ok_and(|group| group == rustix::process::getpgrp());
    let Some(mut terminal) = File::options().read(true).write(true).open("/dev/tty").ok().filter(is_ours) else {
        return Ok(None);
    };
    signals::watch();
    if !echo {
        silence(&terminal)?;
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

fn silence(terminal: &File) -> io::Result<()> {
    let mut modes = termios::tcgetattr(terminal)?;
    *SILENCED.lock().unwrap_or_else(PoisonError::into_inner) = Some((terminal.try_clone()?, modes.clone()));
    modes.local_modes.remove(LocalModes::ECHO);
    modes.local_modes.insert(LocalModes::ECHONL);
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
