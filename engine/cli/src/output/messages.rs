//! What every output shows in the same way: warnings, notices, and what running modules say.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

use playbox_language::Diagnostic;
use playbox_runner::events::{Event, HostResult, Status};

use super::confidential;
use super::console::{Stream, console};
use super::style::Style;

/// Holds each host's log until its result says whether the log is of interest.
#[derive(Default)]
pub struct Messages(Mutex<HashMap<String, Vec<String>>>);

impl Messages {
    pub fn observe(&self, event: &Event, verbosity: u8) {
        match event {
            Event::Notice(text) => console().print(text),
            Event::Warning(text) => console().report(&Diagnostic::warning(*text)),
            Event::Secret(text) => console().hide(text),
            Event::Aborted(error) => console().report(error),
            // Ansible has no such lines, so they stay out of standard output.
            Event::Progress { host, status, .. } => {
                let console = &mut console();
                if !console.has_footer() {
                    console.write(Stream::Error, &[(Style::Faint, &format!("<{host}> {status}"))]);
                }
            }
            Event::Output { host, line, is_error, .. } => {
                let (style, mark) = if *is_error { (Style::Changed, '!') } else { (Style::Skipped, '|') };
                let line = confidential::mask(line);
                console().write(Stream::Out, &[(style, &format!("{host} {mark} ")), (Style::Plain, &line)]);
            }
            Event::Log { host, line, .. } if verbosity > 0 => {
                console().show(Style::Verbose, &format!("<{host}> {line}"))
            }
            Event::Log { host, line, .. } => {
                let mut logs = self.0.lock().unwrap_or_else(PoisonError::into_inner);
                logs.entry((*host).into()).or_default().push(format!("<{host}> {line}"));
            }
            _ => {}
        }
    }

    /// The log that has not been shown yet, if the module failed.
    pub fn take_log(&self, result: &HostResult) -> Vec<String> {
        let log = self.0.lock().unwrap_or_else(PoisonError::into_inner).remove(result.host);
        log.filter(|_| result.status == Status::Failed).unwrap_or_default()
    }
}
