//! The running task: its mode, and the outcome that the module builds up.

use crate::bindings::playbox::module::task::{self as wit, Context, Diff, Outcome, TextDiff};
use crate::bindings::playbox::module::{log, modules};
use crate::{Failure, Map, Result, Value};

#[derive(Default)]
pub struct Task {
    /// The module's name in the manifest.
    pub module: String,
    /// The host's name in the inventory.
    pub host: String,
    /// The host that the task is delegated to, if it is.
    pub delegate: Option<String>,
    /// Predict, and change nothing.
    pub check: bool,
    /// The user wants diffs. Look at this only to avoid work: diffs are dropped without it.
    pub diff: bool,
    pub verbosity: u8,
    pub changed: bool,
    /// The result, as `register` sees it.
    pub data: Map,
    skipped: bool,
    /// Keys of the result that are already JSON text, each with a comma after it.
    encoded: String,
    facts: Option<Map>,
    diffs: Vec<Diff>,
    warnings: Vec<String>,
    secrets: Vec<String>,
}

impl Task {
    /// Sets a key of the result.
    pub fn set(&mut self, key: &str, value: impl Into<Value>) {
        self.data.insert(key.to_owned(), value.into());
    }

    /// Sets a key to a list, holding only one of its elements as a value at a time.
    pub fn set_long_list(&mut self, key: &str, elements: impl IntoIterator<Item = Value>) {
        self.encoded.extend([&Value::from(key).to_string(), ":["]);
        for (index, element) in elements.into_iter().enumerate() {
            self.encoded.extend([if index == 0 { "" } else { "," }, &element.to_string()]);
        }
        self.encoded.push_str("],");
    }

    /// Sets a fact on the host.
    pub fn fact(&mut self, key: &str, value: impl Into<Value>) {
        self.facts.get_or_insert_default().insert(key.to_owned(), value.into());
    }

    /// Sets all the facts of the result, which has `ansible_facts` even if there are none.
    pub fn set_facts(&mut self, facts: Map) {
        self.facts = Some(facts);
    }

    pub fn warn(&mut self, warning: impl Into<String>) {
        self.warnings.push(warning.into());
    }

    /// Keeps a value out of what playbox prints. `register` still sees it.
    pub fn mask(&mut self, secret: impl Into<String>) {
        self.secrets.push(secret.into());
    }

    /// Reports the task as skipped.
    pub fn skip(&mut self, message: impl Into<String>) {
        self.skipped = true;
        self.set("msg", message.into());
    }

    /// Shows how a text changes. Each side is a header and the text.
    pub fn diff_text(&mut self, before: (&str, &str), after: (&str, &str)) {
        if self.diff {
            self.diffs.push(Diff::Text(TextDiff {
                before_header: before.0.to_owned(),
                after_header: after.0.to_owned(),
                before: before.1.to_owned(),
                after: after.1.to_owned(),
            }));
        }
    }

    /// Shows how some settings change.
    pub fn diff_state(&mut self, before: Map, after: Map) {
        if self.diff {
            self.diffs.push(Diff::State((text(before), text(after))));
        }
    }

    /// Shows a ready description of the change.
    pub fn diff_prepared(&mut self, text: impl Into<String>) {
        if self.diff {
            self.diffs.push(Diff::Prepared(text.into()));
        }
    }

    /// Gives `register` the diffs of texts so far as a list, however few there are.
    pub fn list_diffs(&mut self) {
        let entry = |diff: &Diff| match diff {
            Diff::Text(text) => Some(text_diff((&text.before_header, &text.before), (&text.after_header, &text.after))),
            Diff::Prepared(text) => Some(crate::json!({"prepared": text})),
            Diff::State(_) => None,
        };
        self.set("diff", self.diffs.iter().filter_map(entry).collect::<Value>());
    }

    /// Runs another module, and takes its outcome into this task's.
    pub fn forward(&mut self, module: &str, arguments: Map) -> Result {
        let outcome = modules::run(module, &text(arguments));
        self.changed |= outcome.changed;
        self.skipped |= outcome.skipped;
        self.data.extend(object(&outcome.data)?);
        if let Some(facts) = outcome.facts {
            self.facts.get_or_insert_default().extend(object(&facts)?);
        }
        self.diffs.extend(outcome.diffs);
        self.warnings.extend(outcome.warnings);
        self.secrets.extend(outcome.secrets);
        outcome.failure.map_or(Ok(()), |wit::Failure { message, parameter }| Err(Failure { message, parameter }))
    }
}

/// A diff as `register` sees it. Each side is a header, which may be empty, and the text.
pub fn text_diff(before: (&str, &str), after: (&str, &str)) -> Value {
    let headers = [("before_header", before.0), ("after_header", after.0)];
    let headers = headers.into_iter().filter(|(_, header)| !header.is_empty());
    [("before", before.1), ("after", after.1)].into_iter().chain(headers).collect()
}

fn text(entries: Map) -> String {
    Value::Object(entries).to_string()
}

fn object(text: &str) -> Result<Map> {
    match serde_json::from_str(text) {
        Ok(Value::Object(entries)) => Ok(entries),
        _ => Err("the engine sent something other than a JSON object".into()),
    }
}

/// A panic traps, and the engine reports the log with the trap.
pub fn log_panics() {
    std::panic::set_hook(Box::new(|panic| log::write(&panic.to_string())));
}

pub fn serve(arguments: String, context: Context, module: fn(&mut Task, &mut Map) -> Result) -> Outcome {
    log_panics();
    let Context { module: name, host, delegate, check, diff, verbosity } = context;
    let mut task = Task { module: name, host, delegate, check, diff, verbosity, ..Task::default() };
    let result = object(&arguments).and_then(|mut values| module(&mut task, &mut values));
    let mut data = text(task.data);
    data.insert_str(1, if data == "{}" { task.encoded.trim_end_matches(',') } else { &task.encoded });
    Outcome {
        changed: task.changed,
        skipped: task.skipped,
        failure: result.err().map(|Failure { message, parameter }| wit::Failure { message, parameter }),
        data,
        facts: task.facts.map(text),
        diffs: task.diffs,
        warnings: task.warnings,
        secrets: task.secrets,
    }
}
