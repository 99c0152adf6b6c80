//! The output of ad hoc commands: each host's result, with no banners and no recap.

use std::path::PathBuf;
use std::sync::Arc;

use playbox_project::config::Settings;
use playbox_runner::events::{Event, HostResult, Observer, Status};
use playbox_template::controller::Controller;
use playbox_value::{Error, Severity, Value};

use super::console::{Stream, console};
use super::masking::{mask_result, mask_value};
use super::messages::Messages;
use super::style::Style;
use super::{diff, results};

pub struct MinimalOutput {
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
                let console = &mut console();
                log.iter().for_each(|line| console.write(Stream::Error, &[(Style::Verbose, line)]));
                if result.status == Status::Changed && !self.one_line {
                    diff::show(console, result.diffs, self.settings.diff_context);
                }
                if let Some(error) = result.error.filter(|_| !self.one_line) {
                    console.report_to(Stream::Out, error);
                }
                console.show(result.status.into(), &text);
            }
            _ => self.messages.observe(event, self.settings.verbosity),
        }
    }
}

impl MinimalOutput {
    pub fn new(
        settings: Arc<Settings>,
        controller: Arc<dyn Controller>,
        one_line: bool,
        tree: Option<PathBuf>,
    ) -> Self {
        Self { settings, controller, messages: Messages::default(), one_line, tree }
    }

    fn block(&self, result: &HostResult) -> String {
        let (host, state) = (result.host, state(result.status));
        if result.status == Status::Skipped {
            format!("{host} | {state}")
        } else if let Some(code) = exit_code(result) {
            let output = ["stdout", "stderr", "msg"].map(|key| field(result, key)).concat();
            format!("{host} | {} | rc={code} >>\n{output}\n", state.trim_end_matches('!'))
        } else if result.status == Status::Failed {
            format!("{host} | {state} => {}", results::dump(&self.settings, &in_full(result), true))
        } else {
            format!("{host} | {state} => {}", results::dump(&self.settings, result, true))
        }
    }

    fn save(&self, result: &HostResult) {
        let Some(folder) = self.tree.as_ref().filter(|_| result.status != Status::Skipped) else { return };
        let path = folder.join(result.host.replace('/', "_"));
        let content = super::printable(&super::json(&mask_result(result), None)).into_owned();
        if let Err(error) = self.controller.write(&path, content.as_bytes(), 0o644) {
            console().report(&Error::io("cannot write", path.display(), &error).with_severity(Severity::Warning));
        }
    }
}

fn one_line(result: &HostResult) -> String {
    let (host, state) = (result.host, state(result.status));
    let escaped = |key| field(result, key).replace('\n', "\\n").replace('\r', "\\r");
    match (result.status, exit_code(result)) {
        (Status::Skipped, _) => format!("{host} | {state}"),
        (Status::Unreachable, _) => format!("{host} | {state}: {}", escaped("msg")),
        (_, Some(code)) => {
            let errors = Some(escaped("stderr")).filter(|text| !text.is_empty());
            let errors = errors.map(|text| format!(" (stderr) {text}")).unwrap_or_default();
            format!("{host} | {} | rc={code} | (stdout) {}{errors}", state.trim_end_matches('!'), escaped("stdout"))
        }
        _ => format!("{host} | {state} => {}", super::json(&mask_result(&in_full(result)), Some(0)).replace('\n', "")),
    }
}

/// The result with the keys that `debug` otherwise drops.
fn in_full<'a>(result: &HostResult<'a>) -> HostResult<'a> {
    HostResult { action: "", ..*result }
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

/// The exit code of a module whose result is shown as the plain output of a program: -1 if it has none to show.
fn exit_code(result: &HostResult) -> Option<Value> {
    let runs_program = matches!(&*result.task.definition.action.name, "command" | "shell" | "raw");
    let is_plain = runs_program && result.status != Status::Unreachable && result.data.get("ansible_job_id").is_none();
    is_plain.then(|| result.data.get("rc").cloned().unwrap_or(Value::Int(-1)))
}

fn field(result: &HostResult, key: &str) -> String {
    result.data.get(key).map(|value| mask_value(value).to_string()).unwrap_or_default()
}
