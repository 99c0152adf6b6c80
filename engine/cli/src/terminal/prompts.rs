//! Questions on the terminal. Where there is none, only a password is read, from standard input.

use std::fs::File;
use std::io::{self, BufRead, BufReader, IsTerminal, Read, Write};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use playbox::Cancel;
use playbox::value::{Error, Result};
use rustix::termios::{self, LocalModes, SpecialCodeIndex};

use super::modes::{change_modes, restore_terminal};
use super::signals::Signals;
use crate::output::{self, Printer};

/// CI often leaves standard input open with nobody behind it, and a job must not hang on that.
const PATIENCE_WITH_PIPE: Duration = Duration::from_secs(3);

/// Answers a run's questions. As in Ansible, a run whose input is redirected is not interactive.
pub struct Prompts {
    pub(super) printer: Printer,
    pub(super) signals: Signals,
}

impl playbox::Listener for Prompts {
    fn warn(&self, warning: &playbox::value::Diagnostic) {
        self.printer.report(warning);
    }

    fn say(&self, text: &str) {
        let mut console = self.printer.lock();
        console.print(text);
        console.flush();
    }
}

impl playbox::Prompter for Prompts {
    fn ask(&self, question: &str, echo: bool) -> io::Result<Option<String>> {
        if io::stdin().is_terminal() { self.ask_terminal(question, echo) } else { Ok(None) }
    }

    fn ask_command(&self, prompt: &str) -> io::Result<Option<String>> {
        if !io::stdin().is_terminal() || own_terminal().is_none() {
            return Ok(None);
        }
        Ok(Some(self.ask_terminal(prompt, true)?.unwrap_or_else(|| "EOF".into())))
    }

    fn attend_pause(&self, duration: Duration, cancel: &Cancel) -> io::Result<bool> {
        let Some(mut terminal) = own_terminal().filter(|_| io::stdin().is_terminal()) else { return Ok(false) };
        self.signals.watch();
        change_modes(&terminal, |modes| {
            // Ctrl-C arrives as a key, and a read gives up after a tenth of a second.
            modes.local_modes.remove(LocalModes::ECHO | LocalModes::ICANON | LocalModes::ISIG);
            modes.special_codes[SpecialCodeIndex::VMIN] = 0;
            modes.special_codes[SpecialCodeIndex::VTIME] = 1;
        })?;
        self.printer.lock().hold_footer(true);
        let watched = watch_keys(&mut terminal, duration, cancel, &self.signals);
        restore_terminal();
        self.printer.lock().hold_footer(false);
        watched.map(|()| true)
    }
}

/// Returns when the time is up, or when the user has pressed Ctrl-C and chosen how to go on.
fn watch_keys(terminal: &mut File, duration: Duration, cancel: &Cancel, signals: &Signals) -> io::Result<()> {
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
                signals.cancellation().cancel();
                break;
            }
            Err(error) if error.kind() != io::ErrorKind::Interrupted => return Err(error),
            _ => {}
        }
    }
    Ok(())
}

impl playbox::Frontend for Prompts {
    fn configure(&self, controller: &dyn playbox::Controller, settings: &playbox::config::Settings) {
        self.printer.lock().configure(controller, settings);
    }

    fn password(&self, question: &str, alternative: &str) -> Result<String> {
        // A terminal there is one that this job may not read.
        if own_terminal().is_none() && !io::stdin().is_terminal() {
            let (sender, receiver) = mpsc::channel();
            std::thread::spawn(move || sender.send(io::stdin().lines().next().transpose()));
            let piped = receiver.recv_timeout(PATIENCE_WITH_PIPE).unwrap_or(Ok(None));
            if let Some(password) = piped.map_err(|error| Error::io("cannot read", "standard input", &error))? {
                return Ok(password);
            }
        }
        self.answer(question, false, alternative)
    }
}

impl Prompts {
    pub fn answer(&self, question: &str, echo: bool, alternative: &str) -> Result<String> {
        let subject = question.trim_end_matches([':', ' ']);
        self.ask_terminal(question, echo).map_err(|error| Error::io("cannot ask for", subject, &error))?.ok_or_else(
            || {
                Error::new(format!("there is no terminal to answer \"{subject}\""))
                    .with_hint(format!("use {alternative}"))
            },
        )
    }

    fn ask_terminal(&self, question: &str, echo: bool) -> io::Result<Option<String>> {
        let Some(mut terminal) = own_terminal() else { return Ok(None) };
        self.signals.watch();
        if !echo {
            change_modes(&terminal, |modes| {
                modes.local_modes.remove(LocalModes::ECHO);
                modes.local_modes.insert(LocalModes::ECHONL);
            })?;
        }
        self.printer.lock().hold_footer(true);
        let question = output::printable(question);
        let answer = terminal.write_all(question.as_bytes()).and_then(|()| read_line(terminal, &self.signals));
        restore_terminal();
        self.printer.lock().hold_footer(false);
        answer
    }
}

/// Reads on another thread, so that Ctrl-C ends the wait.
fn read_line(terminal: File, signals: &Signals) -> io::Result<Option<String>> {
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || sender.send(BufReader::new(terminal).lines().next().transpose()));
    loop {
        match receiver.recv_timeout(Duration::from_millis(50)) {
            Ok(line) => return line,
            Err(RecvTimeoutError::Timeout) if !signals.is_interrupted() => {}
            Err(_) => return Err(io::ErrorKind::Interrupted.into()),
        }
    }
}

fn own_terminal() -> Option<File> {
    // A background job that reads its terminal is stopped.
    let is_ours = |terminal: &File| termios::tcgetpgrp(terminal).is_ok_and(|group| group == rustix::process::getpgrp());
    File::options().read(true).write(true).open("/dev/tty").ok().filter(is_ours)
}
