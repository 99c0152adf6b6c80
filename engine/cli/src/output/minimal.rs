//! The output of ad hoc commands: each host's result, with no banners and no recap.

use std::path::PathBuf;
use std::sync::Arc;

use playbox::Controller;
use playbox::config::Settings;
use playbox::events::{Event, HostResult, Observer, Status};
use playbox::value::{Error, Severity};

use super::console::{Printer, Stream};
use super::messages::Messages;
use super::style::Style;
use super::{diff, results};

pub struct MinimalOutput {
    printer: Printer,
    settings: Arc<Settings>,
    controller: Arc<dyn Controller>,
    messages: Messages,
    one_line: bool,
    /// A folder that gets each host's result as a file.
    tree: Option<PathBuf>,
}

impl Observer for MinimalOutput {
    fn observe(&self, event: &Event<'_>) {
        match event {
            Event::HostFinished(result) => {
                let text = if self.one_line { one_line(result) } else { self.block(result) };
                self.save(result);
                let log = self.messages.take_log(result);
                let console = &mut self.printer.lock();
                log.iter().for_each(|line| console.write(Stream::Error, &[(Style::Verbose, line)]));
                if result.status == Status::Changed && !self.one_line {
                    diff::show(console, result, self.settings.diff_context);
                }
                if let Some(error) = result.error().filter(|_| !self.one_line) {
                    console.report_to(Stream::Out, &error);
                }
                console.show(result.status.into(), &text);
            }
            _ => self.messages.observe(event, self.settings.verbosity),
        }
    }
}

impl MinimalOutput {
    pub fn new(printer: &Printer, project: &playbox::Project, one_line: bool, tree: Option<PathBuf>) -> Self {
        let (settings, controller) = (project.settings().clone(), project.controller().clone());
        Self { printer: printer.clone(), settings, controller, messages: Messages::new(printer), one_line, tree }
    }

    fn block(&self, result: &HostResult) -> String {
        let (host, state) = (result.host, state(result.status));
        if result.status == Status::Skipped {
            format!("{host} | {state}")
        } else if let Some(code) = result.exit_code() {
            let output = ["stdout", "stderr", "msg"].map(|key| field(result, key)).concat();
            format!("{host} | {} | rc={code} >>\n{output}\n", state.trim_end_matches('!'))
        } else if result.status == Status::Failed {
            format!("{host} | {state} => {}", results::dump(&self.settings, result.shown_in_full(), true))
        } else {
            format!("{host} | {state} => {}", results::dump(&self.settings, result.shown(), true))
        }
    }

    fn save(&self, result: &HostResult) {
        let Some(folder) = self.tree.as_ref().filter(|_| result.status != Status::Skipped) else { return };
        let path = folder.join(result.host.replace('/', "_"));
        let content = super::printable(&super::json(&result.shown(), None)).into_owned();
        if let Err(error) = self.controller.write(&path, content.as_bytes(), 0o644) {
            self.printer
                .lock()
                .report(&Error::io("cannot write", path.display(), &error).with_severity(Severity::Warning));
        }
    }
}

fn one_line(result: &HostResult) -> String {
    let (host, state) = (result.host, state(result.status));
    let escaped = |key| field(result, key).replace('\n', "\\n").replace('\r', "\\r");
    match (result.status, result.exit_code()) {
        (Status::Skipped, _) => format!("{host} | {state}"),
        (Status::Unreachable, _) => format!("{host} | {state}: {}", escaped("msg")),
        (_, Some(code)) => {
            let errors = Some(escaped("stderr")).filter(|text| !text.is_empty());
            let errors = errors.map(|text| format!(" (stderr) {text}")).unwrap_or_default();
            format!("{host} | {} | rc={code} | (stdout) {}{errors}", state.trim_end_matches('!'), escaped("stdout"))
        }
        _ => format!("{host} | {state} => {}", super::json(&result.shown_in_full(), Some(0)).replace('\n', "")),
    }
}

fn state(status: Status) -> &'static str {
    match status {
        Status::Ok => "SUCCESS",
        Status::Changed => "CHANGED",
        Status::Skipped => "SKIPPED",
        Status::Failed => "FAILED!",
        Status::Unreachable => "UNREACHABLE!",
    }
}

fn field(result: &HostResult, key: &str) -> String {
    result.field(key).map(|value| value.to_string()).unwrap_or_default()
}
