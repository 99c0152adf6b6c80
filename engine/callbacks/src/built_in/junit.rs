//! `ansible.builtin.junit`: a file for each playbook, with a test case for each task on each host.

use std::fmt::Write;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use jiff::Timestamp;
use playbox_template::controller::Controller;
use playbox_value::{Error, Result, Value, json};

use super::Started;
use super::options::Options;
use crate::call::{Call, ResultKind, ResultRecord, TaskRecord};
use crate::callback::{Callback, Screen};
use crate::invocation::Invocation;
use crate::results;
use crate::text::xml;

struct Junit {
    controller: Arc<dyn Controller>,
    rules: Rules,
    playbook: String,
    play: String,
    task_started: Timestamp,
    cases: Vec<Case>,
}

struct Rules {
    folder: PathBuf,
    fails_on_change: bool,
    fails_on_ignore: bool,
    hides_arguments: bool,
    includes_setup: bool,
    /// Whether a case's class is its file, without the extension and the line.
    has_class_for_file: bool,
    relative_to: Option<PathBuf>,
    out_of_tree: Option<String>,
    prefix: String,
}

struct Case {
    class: String,
    name: String,
    seconds: f64,
    /// `system-out`, `skipped`, `failure` or `error`.
    element: &'static str,
    message: Option<String>,
    text: String,
}

pub fn start(invocation: &Invocation, _: Screen) -> Started {
    let options = Options { invocation, section: "" };
    let (flag, text) = (|name| options.flag(name, ""), |name| options.text(name, ""));
    let rules = Rules {
        folder: options.path(text("JUNIT_OUTPUT_DIR").as_deref().unwrap_or("~/.ansible.log")),
        fails_on_change: flag("JUNIT_FAIL_ON_CHANGE")?.unwrap_or(false),
        fails_on_ignore: flag("JUNIT_FAIL_ON_IGNORE")?.unwrap_or(false),
        hides_arguments: flag("JUNIT_HIDE_TASK_ARGUMENTS")?.unwrap_or(false),
        includes_setup: flag("JUNIT_INCLUDE_SETUP_TASKS_IN_REPORT")?.unwrap_or(true),
        has_class_for_file: flag("JUNIT_TASK_CLASS")?.unwrap_or(false),
        relative_to: text("JUNIT_TASK_RELATIVE_PATH").filter(|path| !path.is_empty()).map(|path| options.path(&path)),
        out_of_tree: text("JUNIT_REPLACE_OUT_OF_TREE_PATH"),
        prefix: text("JUNIT_TEST_CASE_PREFIX").unwrap_or_default(),
    };
    let (controller, task_started) = (invocation.engine.controller.clone(), Timestamp::now());
    Ok(Box::new(Junit {
        controller,
        rules,
        playbook: String::new(),
        play: String::new(),
        task_started,
        cases: Vec::new(),
    }))
}

impl Callback for Junit {
    fn hear(&mut self, call: &Call) -> Result<()> {
        match call {
            Call::PlaybookStart { file, .. } => {
                self.playbook = Path::new(file).file_stem().unwrap_or_default().to_string_lossy().into();
            }
            Call::PlayStart(play) => self.play.clone_from(&play.name),
            Call::TaskStart(_) => self.task_started = Timestamp::now(),
            Call::Include { task, file, hosts, .. } => self.add(
                task,
                "include",
                self.task_started,
                ("system-out", None, format!("{file}: [{}]", hosts.join(", "))),
            ),
            Call::Result(kind, result) if kind.is_final() => {
                self.add(&result.task, &result.host, result.started, self.rules.verdict(*kind, result))
            }
            Call::Stats(_) => return self.save(),
            _ => {}
        }
        Ok(())
    }
}

/// A case's element, message and text.
type Verdict = (&'static str, Option<String>, String);

impl Junit {
    fn add(&mut self, task: &TaskRecord, host: &str, started: Timestamp, (element, message, text): Verdict) {
        let is_setup = playbox_project::short_name(&task.action) == "setup";
        if is_setup && !self.rules.includes_setup || message.is_none() && !task.title.starts_with(&self.rules.prefix) {
            return;
        }
        let arguments = task.fields.get("args").and_then(Value::as_map).filter(|_| !self.rules.hides_arguments);
        let arguments: Vec<_> =
            arguments.into_iter().flatten().map(|(name, value)| format!("{name}={value}")).collect();
        let gap = if arguments.is_empty() { "" } else { " " };
        let name = format!("[{host}] {}: {}{gap}{}", self.play, task.title.trim(), arguments.join(", "));
        let seconds = Timestamp::now().duration_since(started).as_secs_f64();
        self.cases.push(Case { class: self.rules.class(&task.path), name, seconds, element, message, text });
    }

    fn save(&mut self) -> Result<()> {
        let cases = std::mem::take(&mut self.cases);
        let [errors, failures, skipped] =
            ["error", "failure", "skipped"].map(|element| cases.iter().filter(|case| case.element == element).count());
        let (tests, seconds) = (cases.len(), cases.iter().fold(0.0, |sum, case| sum + case.seconds));
        let faults = format!(r#"disabled="0" errors="{errors}" failures="{failures}""#);
        let (totals, name) = (format!(r#"tests="{tests}" time="{seconds:.6}""#), xml(&self.playbook));
        let mut report = format!("<?xml version=\"1.0\" ?>\n<testsuites {faults} {totals}>\n");
        let _ = writeln!(report, "\t<testsuite {faults} name=\"{name}\" skipped=\"{skipped}\" {totals}>");
        for Case { class, name, seconds, element, message, text } in cases {
            let (class, name, text) = (xml(&class), xml(&name), xml(&text));
            let details =
                message.map(|message| format!(r#" message="{}" type="{element}""#, xml(&message))).unwrap_or_default();
            let _ = writeln!(report, "\t\t<testcase classname=\"{class}\" name=\"{name}\" time=\"{seconds:.6}\">");
            let _ = writeln!(report, "\t\t\t<{element}{details}>{text}</{element}>\n\t\t</testcase>");
        }
        report.push_str("\t</testsuite>\n</testsuites>\n");
        let now = Timestamp::now();
        let path = self.rules.folder.join(format!(
            "{}-{}.{:06}.xml",
            self.playbook,
            now.as_second(),
            now.subsec_microsecond()
        ));
        let written = self.controller.write(&path, report.as_bytes(), 0o644);
        written.map_err(|error| Error::io("cannot write", path.display(), &error))
    }
}

impl Rules {
    fn verdict(&self, kind: ResultKind, result: &ResultRecord) -> Verdict {
        let (title, field) = (&result.task.title, |key| result.data.get(key).map(Value::to_string));
        let has_failed = match kind {
            ResultKind::Skipped => return ("skipped", None, field("skip_reason").unwrap_or_else(|| "skipped".into())),
            // Ansible leaves it out, and the report of a run that reached no host reads as a success.
            ResultKind::Unreachable => !result.ignored,
            ResultKind::Failed if !result.ignored || self.fails_on_ignore => true,
            _ => self.fails_on_change && result.is_set("changed"),
        };
        let mut shown = results::public(&result.data);
        shown.make_mut().retain(|key, _| !matches!(key.as_str(), Some("exception" | "diff")));
        let text = json::display(&shown.into(), Some(if result.is_set("_ansible_verbose_always") { 4 } else { 0 }));
        let is_expected = has_failed && title.contains("EXPECTED FAILURE");
        if is_expected || has_failed == title.contains("TOGGLE RESULT") {
            return ("system-out", None, text);
        }
        match &result.error {
            Some(error) if result.data.contains_key("exception") => ("error", Some(error.clone()), text),
            _ => (
                "failure",
                field("msg").or_else(|| Some(format!("rc={}", field("rc").unwrap_or_else(|| "0".into())))),
                text,
            ),
        }
    }

    fn class(&self, place: &str) -> String {
        let mut class = match &self.relative_to {
            Some(folder) if !place.is_empty() => self.relative(Path::new(place), folder),
            _ => place.to_owned(),
        };
        if self.has_class_for_file {
            let file = class.rsplit_once(':').map_or("", |(file, _)| file);
            class = [".yml", ".yaml"].iter().find_map(|end| file.strip_suffix(end)).unwrap_or(&class).to_owned();
        }
        class
    }

    fn relative(&self, place: &Path, folder: &Path) -> String {
        let common = place.components().zip(folder.components()).take_while(|(one, other)| one == other).count();
        let ups = folder.components().skip(common).map(|_| Component::ParentDir);
        let relative: PathBuf = ups.chain(place.components().skip(common)).collect();
        match self.out_of_tree.as_ref().filter(|_| relative.starts_with("..")) {
            Some(stand_in) => format!("{stand_in}{}", place.file_name().unwrap_or_default().display()),
            None => relative.display().to_string(),
        }
    }
}
