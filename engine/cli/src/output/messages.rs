//! What every output shows in the same way: warnings, notices, and what running modules say.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

use playbox_runner::events::{Event, HostResult, Status};
use playbox_value::Diagnostic;

use super::console::{Stream, console};
use super::masking::{mask, mask_notice};
use super::style::Style;

/// Holds each host's log until its result says whether the log is of interest.
#[derive(Default)]
pub struct Messages(Mutex<HashMap<String, Vec<String>>>);

impl Messages {
    pub fn observe(&self, event: &Event, verbosity: u8) {
        match event {
            Event::Notice(text) => console().print(&mask_notice(text)),
            Event::Warning(text) => console().report(&Diagnostic::warning(*text)),
            Event::Aborted(error) => console().report(error),
            // Ansible has no such lines, so they stay out of standard output.
            Event::Progress { host, status, .. } => {
                let console = &mut console();
                if !console.has_footer() {
                    console.write(Stream::Error, &[(Style::Faint, &format!("<{host}> {}", mask(status)))]);
                }
            }
            Event::Output { host, line, is_error, .. } => {
                let (style, mark) = if *is_error { (Style::Changed, '!') } else { (Style::Skipped, '|') };
                console().write(Stream::Out, &[(style, &format!("{host} {mark} ")), (Style::Plain, line)]);
            }
            Event::Log { host, line, .. } if verbosity > 0 => {
                console().show(Style::Verbose, &format!("<{host}> {}", mask(line)))
            }
            Event::Log { host, line, .. } => {
                let mut logs = self.0.lock().unwrap_or_else(PoisonError::into_inner);
                logs.entry((*host).into()).or_default().push((*line).to_owned());
            }
            _ => {}
        }
    }

    /// The log that has not been shown yet, if the module failed.
    pub fn take_log(&self, result: &HostResult) -> Vec<String> {
        let log = self.0.lock().unwrap_or_else(PoisonError::into_inner).remove(result.host);
        let lines = log.filter(|_| result.status == Status::Failed).unwrap_or_default();
        lines.iter().map(|line| format!("<{}> {}", result.host, mask(line))).collect()
    }
}
