//! A task's result as an observer may see it. Each part is masked when it is asked for, since most never are.

use playbox_context::Secrets;
use playbox_sandbox::Catalogue;
use playbox_sandbox::manifest::Service;
use playbox_value::{Diagnostic, Map, Value};

use super::TaskRef;
use super::diff::{self, Diff, DiffLine};

/// The fact that holds the Python which Ansible would have found.
pub const DISCOVERED: &str = "discovered_interpreter_python";
pub const CENSORED: &str =
    "the output has been hidden due to the fact that 'no_log: true' was specified for this result";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Ok,
    Changed,
    Skipped,
    Failed,
    Unreachable,
}

/// What a task, or one item of it, did on a host.
#[derive(Clone, Copy)]
pub struct HostResult<'a> {
    pub task: TaskRef<'a>,
    pub host: &'a str,
    /// The resolved name of the module or action, also where the task names it by a template.
    pub action: &'a str,
    pub status: Status,
    /// `ignore_errors` or `ignore_unreachable` excuses the failure.
    pub ignored: bool,
    /// A `rescue` section takes the failure over. Never set for an item.
    pub rescued: bool,
    /// This sums up items that have each been reported.
    pub sums_up_items: bool,
    /// The result is the task's purpose, as with `debug`: print it at any verbosity, indented.
    pub always_shown: bool,
    pub(crate) raw: Unmasked<'a>,
}

#[derive(Clone, Copy)]
pub struct Unmasked<'a> {
    pub secrets: &'a Secrets,
    pub catalogue: &'a Catalogue,
    pub delegate: Option<&'a str>,
    pub item: Option<&'a Value>,
    pub data: &'a Map,
    pub error: Option<&'a Diagnostic>,
    pub diffs: &'a [Diff],
    pub is_censored: bool,
}

impl HostResult<'_> {
    /// Where the task ran, if not on `host`: `node1`, or with its address, `node1(10.0.0.1)`.
    pub fn delegate(&self) -> Option<String> {
        let (host, address) = self.delegate_and_address()?;
        Some(address.map_or_else(|| host.clone(), |address| format!("{host}({address})")))
    }

    pub fn delegate_and_address(&self) -> Option<(String, Option<String>)> {
        let delegate = self.raw.delegate?;
        Some(match delegate.strip_suffix(')').and_then(|rest| rest.split_once('(')) {
            Some((host, address)) => (host.to_owned(), Some(self.raw.secrets.mask(address))),
            None => (delegate.to_owned(), None),
        })
    }

    /// Whether `no_log` hides it.
    pub fn is_censored(&self) -> bool {
        self.raw.is_censored
    }

    pub fn is_item(&self) -> bool {
        self.raw.item.is_some()
    }

    /// An item's label.
    pub fn item(&self) -> Option<Value> {
        self.raw.item.map(|item| self.raw.secrets.mask_value(item))
    }

    /// The result as `register` sees it, or under `no_log`, a note in its place.
    pub fn data(&self) -> Value {
        self.raw.secrets.mask_fields(self.raw.data)
    }

    pub fn data_without(&self, name: &str) -> Value {
        self.raw.secrets.mask_fields(&self.raw.data.iter().filter(|(key, _)| key.as_str() != Some(name)).collect())
    }

    /// One entry of [`Self::data`].
    pub fn field(&self, name: &str) -> Option<Value> {
        self.raw.data.get(name).map(|value| self.raw.secrets.mask_value(value))
    }

    /// The part of [`Self::data`] that Ansible's default output prints after `=>`.
    pub fn shown(&self) -> Value {
        self.shown_as(self.action == "debug")
    }

    /// The same, with the keys that `debug` drops.
    pub fn shown_in_full(&self) -> Value {
        self.shown_as(false)
    }

    /// What went wrong, and where in the playbook.
    pub fn error(&self) -> Option<Diagnostic> {
        self.raw.error.map(|error| self.raw.secrets.mask_diagnostic(error))
    }

    /// Empty unless the task runs in diff mode.
    pub fn diffs(&self) -> Vec<Diff> {
        self.raw.diffs.iter().map(|diff| diff.masked(self.raw.secrets)).collect()
    }

    /// A loop's diffs are shown with its items.
    pub fn shows_diffs(&self) -> bool {
        self.status == Status::Changed && !self.sums_up_items && !self.raw.diffs.is_empty()
    }

    #[must_use]
    pub fn without_diffs(&self) -> Self {
        Self { raw: Unmasked { diffs: &[], ..self.raw }, ..*self }
    }

    /// The diffs in the unified format, with so many lines of `context`. A secret's change shows, though its text does not.
    pub fn diff_lines(&self, context: usize) -> Vec<(DiffLine, String)> {
        diff::lines(self.raw.diffs, context, self.raw.secrets)
    }

    /// For a module whose result is shown as the plain output of a program, its exit code: -1 if it has none.
    pub fn exit_code(&self) -> Option<Value> {
        let (data, module) = (self.raw.data, self.raw.catalogue.find(&self.task.definition.action.name)?);
        let is_plain =
            module.spec().plain_output && self.status != Status::Unreachable && !data.contains_key("ansible_job_id");
        is_plain.then(|| {
            data.get("rc")
                .filter(|code| code.is_number())
                .cloned()
                .or_else(|| self.field("rc"))
                .unwrap_or(Value::Int(-1))
        })
    }

    /// Whether its result is a host's facts, which are too many to print.
    pub fn gathers_facts(&self) -> bool {
        let name = &self.task.definition.action.name;
        name == "gather_facts" || self.raw.catalogue.find(name).is_some_and(|module| module.serves(Service::Facts))
    }

    fn shown_as(&self, is_debug: bool) -> Value {
        const INTERNAL: [&str; 6] = ["failed", "skipped", "diff", "warnings", "deprecations", "exception"];
        const NOT_DEBUGGED: [&str; 6] =
            ["changed", "skip_reason", "ansible_loop_var", "ansible_index_var", "ansible_loop", "results"];
        let has_message = self.raw.data.contains_key("msg");
        let is_discovery = |facts: Map| facts.len() == 1 && facts.contains_key(DISCOVERED);
        let is_shown = |key: &str| match key {
            _ if is_debug && has_message => key == "msg",
            // A Python that the task did not use says nothing about the task.
            "ansible_facts" if self.raw.data.get(key).and_then(Value::to_map).is_some_and(is_discovery) => false,
            "results" if self.sums_up_items && self.status != Status::Unreachable => false,
            _ if key.ends_with("_when_suppressed_exception") => false,
            _ => !(INTERNAL.contains(&key) || is_debug && NOT_DEBUGGED.contains(&key)),
        };
        self.raw.secrets.mask_fields(&self.raw.data.iter().filter(|(key, _)| is_shown(&key.to_str())).collect())
    }
}
