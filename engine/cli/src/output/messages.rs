//! What every output shows in the same way: warnings, notices, and what running modules say.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

use playbox::events::{Event, HostResult, Observer, Status};
use playbox::value::Diagnostic;

use super::console::{Printer, Stream};
use super::style::Style;

/// Holds each host's log until its result says whether the log is of interest.
pub struct Messages {
    printer: Printer,
    logs: Mutex<HashMap<String, Vec<String>>>,
}

impl Messages {
    pub fn new(printer: &Printer) -> Self {
        Self { printer: printer.clone(), logs: Mutex::default() }
    }

    /// For a run that a callback prints. Standard output is then the callback's alone, since a script may read it.
    pub fn alone(printer: &Printer) -> impl Observer + use<> {
        struct Alone(Messages);
        impl Observer for Alone {
            fn observe(&self, event: &Event<'_>) {
                if !matches!(event, Event::Log { .. }) {
                    self.0.observe(event, 0);
                }
            }
        }
        printer.lock().keep_for_callbacks();
        Alone(Self::new(printer))
    }

    pub fn observe(&self, event: &Event, verbosity: u8) {
        match event {
            Event::Notice(text) => self.printer.lock().print(text),
            Event::Warning(text) => self.printer.lock().report(&Diagnostic::warning(*text)),
            Event::Aborted(error) | Event::Lost(error) => self.printer.lock().report(error),
            Event::Printed(printed) => self.printer.lock().print_for_callback(printed),
            // Ansible has no such lines, so they stay out of standard output.
            Event::Progress { host, status, .. } => {
                let console = &mut self.printer.lock();
                if !console.has_footer() {
                    console.write(Stream::Error, &[(Style::Faint, &format!("<{host}> {status}"))]);
                }
            }
            Event::Output { host, line, is_error, .. } => {
                let (style, mark) = if *is_error { (Style::Changed, '!') } else { (Style::Skipped, '|') };
                self.printer.lock().write(Stream::Out, &[(style, &format!("{host} {mark} ")), (Style::Plain, line)]);
            }
            Event::Log { host, line, .. } if verbosity > 0 => {
                self.printer.lock().show(Style::Verbose, &format!("<{host}> {line}"))
            }
            Event::Log { host, line, .. } => {
                let mut logs = self.logs.lock().unwrap_or_else(PoisonError::into_inner);
                logs.entry((*host).into()).or_default().push((*line).to_owned());
            }
            _ => {}
        }
    }

    /// The log that has not been shown yet, if the module failed.
    pub fn take_log(&self, result: &HostResult) -> Vec<String> {
        let log = self.logs.lock().unwrap_or_else(PoisonError::into_inner).remove(result.host);
        let lines = log.filter(|_| result.status == Status::Failed).unwrap_or_default();
        lines.iter().map(|line| format!("<{}> {}", result.host, self.printer.secrets.mask(line))).collect()
    }
}
