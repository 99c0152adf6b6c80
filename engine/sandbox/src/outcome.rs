//! How a task ended: with the module's own outcome, or stopped by the engine.

use playbox_manifest::Privilege;
use playbox_value::{Map, Value, json};

use crate::ArgumentError;
use crate::bindings::wit::task;
use crate::grant::{Entry, Want};

/// The keys of a result that the engine acts on. A module sets them only through its typed outcome.
const RESERVED: [&str; 11] = [
    "changed",
    "failed",
    "skipped",
    "unreachable",
    "ansible_facts",
    "ansible_stats",
    "add_host",
    "add_group",
    "warnings",
    "deprecations",
    "ansible_job_id",
];

/// The most that a third party may return. Parsed, JSON takes up to forty times its size.
pub(crate) const LARGEST_RESULT: usize = 16 << 20;

const MASK: &str = "********";

#[derive(Debug, Default)]
pub struct Outcome {
    pub changed: bool,
    pub skipped: bool,
    pub failure: Option<Failure>,
    pub data: Map,
    pub facts: Option<Map>,
    /// In Ansible's shape: `before`, `after` and their headers, or `prepared`.
    pub diffs: Vec<Map>,
    pub warnings: Vec<String>,
    /// Values that `register` keeps, but that are masked wherever they are printed.
    pub secrets: Vec<String>,
    pub log: Vec<String>,
}

#[derive(Debug)]
pub struct Failure {
    pub message: String,
    /// The parameter at fault.
    pub parameter: Option<String>,
}

/// Why the engine ended a task. All but `Unreachable` count as the task's failure.
#[derive(Debug, Clone, thiserror::Error)]
pub enum Stop {
    #[error(transparent)]
    Arguments(#[from] ArgumentError),
    /// A template did not render, or the run refused a source.
    #[error("{0}")]
    Source(playbox_value::Error),
    #[error(transparent)]
    Denied(#[from] Denial),
    /// The module crashed, passed a limit, or could not be loaded.
    #[error("{0}")]
    Trapped(String),
    /// The machine was reached, but the task could not run there, as when `become` fails.
    #[error("{0}")]
    Machine(String),
    #[error("{0}")]
    Unreachable(String),
    #[error("the task was cancelled")]
    Cancelled,
}

/// A call that the gate refused.
#[derive(Debug, Clone, thiserror::Error)]
pub enum Denial {
    #[error("denied: `{call}` may not {attempt}. The narrowest grant that allows it is `{grant}`")]
    Grant { call: &'static str, attempt: String, grant: String, want: Box<Want> },
    /// Python lacked a grant, and the user has not given it.
    #[error("denied: `{call}` may not {attempt}. {advice}")]
    Refused { call: &'static str, attempt: String, advice: String },
    #[error("denied: `{call}` may not {attempt} in check mode")]
    CheckMode { call: &'static str, attempt: String },
    #[error("{0}")]
    Policy(String),
}

impl Denial {
    /// `list` is the key under `needs`, and `item` the least that would have to be in it.
    pub fn lacking(call: &'static str, attempt: String, list: &str, item: &str) -> Self {
        let entry = Entry::new(list, item);
        Self::Grant { call, attempt, grant: entry.to_string(), want: Want::Entry(entry).into() }
    }

    /// The same denial, with more about what was wanted.
    pub(crate) fn wanting(mut self, precise: Want) -> Self {
        if let Self::Grant { want, .. } = &mut self {
            **want = precise;
        }
        self
    }
}

/// Without the `facts` grant, a module may set only facts that are named after it.
pub(crate) fn check_facts<'a>(module: &str, mut names: impl Iterator<Item = &'a str>) -> Result<(), Denial> {
    let own = |name: &str| name.strip_prefix(module).is_some_and(|rest| rest.is_empty() || rest.starts_with('_'));
    match names.find(|name| !own(name) || name.starts_with("ansible_")) {
        Some(name) => Err(Denial::lacking("run", format!("set the fact `{name}`"), "allow", Privilege::Facts.name())),
        None => Ok(()),
    }
}

impl Outcome {
    /// The result as `register` sees it, but for the flags.
    pub fn into_result(self) -> Map {
        let (mut result, mut diffs) = (self.data, self.diffs);
        let shown = if diffs.len() > 1 { Some(diffs.into_iter().collect()) } else { diffs.pop().map(Value::Map) };
        let diff = result.remove("diff").or(shown).filter(|diff| !diff.is_none());
        let optional = [
            ("msg", self.failure.map(|failure| failure.message.into())),
            ("ansible_facts", self.facts.map(Value::Map)),
            ("diff", diff),
            ("warnings", (!self.warnings.is_empty()).then(|| self.warnings.into_iter().collect())),
        ];
        result.extend(optional.into_iter().filter_map(|(key, value)| Some((key, value?))));
        result
    }

    pub fn fact_names(&self) -> impl Iterator<Item = &str> {
        self.facts.iter().flat_map(|facts| facts.keys()).filter_map(Value::as_str)
    }

    pub(crate) fn skipped(message: String) -> Self {
        Self { skipped: true, data: Map::from([("msg", message)]), ..Self::default() }
    }

    /// Reads what a module returned.
    pub(crate) fn read(outcome: task::Outcome, log: Vec<String>) -> Result<Self, Stop> {
        let mut data = object("data", &outcome.data)?;
        let is_reserved = |key: &str| RESERVED.contains(&key) || key.starts_with("_ansible");
        data.make_mut().retain(|key, _| !is_reserved(&key.to_str()));
        Ok(Self {
            changed: outcome.changed,
            skipped: outcome.skipped,
            failure: outcome.failure.map(|task::Failure { message, parameter }| Failure { message, parameter }),
            data,
            facts: outcome.facts.map(|facts| object("facts", &facts)).transpose()?,
            diffs: outcome.diffs.into_iter().map(read_diff).collect::<Result<_, _>>()?,
            warnings: outcome.warnings,
            secrets: outcome.secrets,
            log,
        })
    }

    /// Takes the values of secret parameters out of everything that the module said.
    pub(crate) fn mask(&mut self, secrets: &[String]) {
        if secrets.is_empty() {
            return;
        }
        let maps = [&mut self.data].into_iter().chain(&mut self.facts).chain(&mut self.diffs);
        maps.flat_map(|map| map.make_mut().values_mut()).for_each(|value| mask_value(value, secrets));
        let message = self.failure.iter_mut().map(|failure| &mut failure.message);
        message.chain(&mut self.warnings).chain(&mut self.log).for_each(|text| mask(text, secrets));
    }
}

impl Stop {
    pub(crate) fn mask(&mut self, secrets: &[String]) {
        match self {
            Self::Arguments(ArgumentError { message: text, .. })
            | Self::Denied(Denial::CheckMode { attempt: text, .. })
            | Self::Denied(Denial::Policy(text))
            | Self::Trapped(text)
            | Self::Machine(text)
            | Self::Unreachable(text) => mask(text, secrets),
            Self::Denied(Denial::Grant { attempt, grant, .. } | Denial::Refused { attempt, advice: grant, .. }) => {
                mask(attempt, secrets);
                mask(grant, secrets);
            }
            Self::Source(error) => mask(&mut error.message, secrets),
            Self::Cancelled => {}
        }
    }
}

pub(crate) fn check_size(outcome: &task::Outcome) -> Result<(), Stop> {
    let diffs = outcome.diffs.iter().flat_map(|diff| match diff {
        task::Diff::Text(text) => vec![&text.before_header, &text.after_header, &text.before, &text.after],
        task::Diff::State((before, after)) => vec![before, after],
        task::Diff::Prepared(text) => vec![text],
    });
    let failure = outcome.failure.iter().flat_map(|failure| failure.parameter.iter().chain([&failure.message]));
    let texts = diffs.chain(failure).chain(&outcome.facts).chain(&outcome.warnings).chain(&outcome.secrets);
    if outcome.data.len() + texts.map(|text| size_of::<String>() + text.len()).sum::<usize>() > LARGEST_RESULT {
        return Err(Stop::Trapped(format!(
            "the module's result is larger than its limit of {} MiB",
            LARGEST_RESULT >> 20
        )));
    }
    Ok(())
}

fn object(field: &str, text: &str) -> Result<Map, Stop> {
    let fault = |detail| Stop::Trapped(format!("the module's `{field}` is not a JSON object: {detail}"));
    let value = json::load(text).map_err(|error| fault(error.to_string()))?;
    value.to_map().ok_or_else(|| fault(format!("it is a {}", value.type_name())))
}

fn read_diff(diff: task::Diff) -> Result<Map, Stop> {
    Ok(match diff {
        task::Diff::Text(text) => Map::from([
            ("before_header", text.before_header),
            ("after_header", text.after_header),
            ("before", text.before),
            ("after", text.after),
        ]),
        task::Diff::State((before, after)) => {
            Map::from([("before", object("diffs", &before)?), ("after", object("diffs", &after)?)])
        }
        task::Diff::Prepared(text) => Map::from([("prepared", text)]),
    })
}

fn mask_value(value: &mut Value, secrets: &[String]) {
    match value {
        Value::Str(text) if secrets.iter().any(|secret| secret == text.as_str()) => {
            *value = "VALUE_SPECIFIED_IN_NO_LOG_PARAMETER".into();
        }
        Value::Str(text) => {
            let mut masked = text.to_string();
            mask(&mut masked, secrets);
            *text = masked.into();
        }
        Value::List(elements) => elements.make_mut().iter_mut().for_each(|element| mask_value(element, secrets)),
        Value::Map(entries) => entries.make_mut().values_mut().for_each(|entry| mask_value(entry, secrets)),
        _ => {}
    }
}

fn mask(text: &mut String, secrets: &[String]) {
    for secret in secrets {
        if text.contains(secret) {
            *text = text.replace(secret, MASK);
        }
    }
}
