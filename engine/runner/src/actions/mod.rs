//! The actions that change the run itself, and so live in the engine and not in the sandbox.

mod argument_spec;
mod facts;
mod include_vars;
mod inventory;
mod messages;
mod rehearsal;
mod waiting;

use playbox_project::playbook::Modules;
use playbox_project::short_name;
use playbox_sandbox::Sandbox;
use playbox_value::key_value::RAW_PARAMS;
use playbox_value::{Error, Result, Value};

use crate::keyword;
use crate::result::TaskResult;
use crate::task::Attempt;
pub use facts::FACTS_GATHERED;
pub use rehearsal::{included_variables, role_arguments_fault};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    AddHost,
    Assert,
    AsyncStatus,
    Debug,
    Fail,
    GatherFacts,
    GroupBy,
    IncludeVars,
    Pause,
    SetFact,
    SetStats,
    ValidateArgumentSpec,
    WaitForConnection,
}

impl Action {
    pub const NAMED: [(&str, Action); 13] = [
        ("add_host", Action::AddHost),
        ("assert", Action::Assert),
        ("async_status", Action::AsyncStatus),
        ("debug", Action::Debug),
        ("fail", Action::Fail),
        ("gather_facts", Action::GatherFacts),
        ("group_by", Action::GroupBy),
        ("include_vars", Action::IncludeVars),
        ("pause", Action::Pause),
        ("set_fact", Action::SetFact),
        ("set_stats", Action::SetStats),
        ("validate_argument_spec", Action::ValidateArgumentSpec),
        ("wait_for_connection", Action::WaitForConnection),
    ];

    /// By its short name.
    pub fn named(name: &str) -> Option<Self> {
        Self::NAMED.iter().find(|(known, _)| *known == name).map(|(_, action)| *action)
    }

    /// The names of its parameters, or `None` if it takes any.
    pub fn parameters(self) -> Option<&'static [&'static str]> {
        Some(match self {
            Self::AddHost | Self::GatherFacts | Self::SetFact => return None,
            Self::Assert => &["that", "fail_msg", "msg", "success_msg", "quiet"],
            Self::AsyncStatus => &["jid", "mode"],
            Self::Debug => &["msg", "var", "verbosity"],
            Self::Fail => &["msg"],
            Self::GroupBy => &["key", "parents"],
            Self::IncludeVars => &[
                RAW_PARAMS,
                "file",
                "dir",
                "name",
                "depth",
                "files_matching",
                "ignore_files",
                "extensions",
                "ignore_unknown_extensions",
                "hash_behaviour",
            ],
            Self::Pause => &["echo", "minutes", "prompt", "seconds"],
            Self::SetStats => &["data", "per_host", "aggregate"],
            Self::ValidateArgumentSpec => &["argument_spec", "provided_arguments", "validate_args_context"],
            Self::WaitForConnection => &["connect_timeout", "delay", "sleep", "timeout"],
        })
    }

    /// Fails for a parameter that it does not have.
    pub(crate) fn check_name(self, parameter: &str) -> Result<()> {
        let Some(known) = self.parameters().filter(|known| !known.contains(&parameter)) else { return Ok(()) };
        let own = Self::NAMED.iter().find(|(_, action)| *action == self).map_or("", |(name, _)| name);
        let message = match self {
            Self::IncludeVars => format!("{parameter} is not a valid option in {own}"),
            Self::Fail | Self::GroupBy | Self::SetStats | Self::WaitForConnection => {
                format!("Invalid options for {own}: {parameter}")
            }
            _ => format!("Unsupported parameters for ({own}) module: {parameter}"),
        };
        Err(Error::new(message).suggest(parameter, known))
    }

    /// Whether it needs its host's connection.
    pub(crate) fn connects(self) -> bool {
        matches!(self, Self::AsyncStatus | Self::GatherFacts | Self::WaitForConnection)
    }

    /// The parameters for which a null is a mistake. For the others, it is as if they were left out.
    fn refuses_null(self) -> &'static [&'static str] {
        match self {
            Self::Assert => &["fail_msg", "msg", "success_msg", "quiet"],
            Self::Debug => &["verbosity"],
            Self::GroupBy => &["parents"],
            Self::IncludeVars => &["extensions"],
            Self::Pause => &["echo"],
            Self::SetFact => &["cacheable"],
            Self::SetStats => &["data"],
            Self::ValidateArgumentSpec => &["provided_arguments"],
            Self::WaitForConnection => &["connect_timeout", "delay", "sleep", "timeout"],
            _ => &[],
        }
    }

    pub(crate) fn runs_on_first_host_only(self) -> bool {
        matches!(self, Self::AddHost | Self::Pause)
    }

    pub(crate) fn never_waits(self) -> bool {
        !matches!(self, Self::AsyncStatus | Self::GatherFacts | Self::Pause | Self::WaitForConnection)
    }

    pub(crate) fn perform(self, attempt: &Attempt) -> Result<TaskResult> {
        for name in attempt.arguments.keys().map(Value::to_str) {
            self.check_name(&name).map_err(|error| error.at(attempt.task.action.span_of(&name)))?;
        }
        let is_null = |name: &&&str| attempt.arguments.get(name).is_some_and(Value::is_none);
        if let Some(name) = self.refuses_null().iter().find(is_null) {
            let error = attempt.fault(name, format!("the '{name}' option cannot be null"));
            return Err(error.with_hint("`omit` leaves it out"));
        }
        match self {
            Self::AddHost => inventory::add_host(attempt),
            Self::Assert => messages::assert(attempt),
            Self::AsyncStatus => waiting::async_status(attempt),
            Self::Debug => messages::debug(attempt),
            Self::Fail => Ok(messages::fail(attempt)),
            Self::GatherFacts => facts::gather(attempt),
            Self::GroupBy => inventory::group_by(attempt),
            Self::IncludeVars => include_vars::perform(attempt),
            Self::Pause => waiting::pause(attempt),
            Self::SetFact => facts::set_fact(attempt),
            Self::SetStats => facts::set_stats(attempt),
            Self::ValidateArgumentSpec => argument_spec::validate(attempt),
            Self::WaitForConnection => waiting::wait_for_connection(attempt),
        }
    }
}

/// Tells the loader which names are the engine's actions or the sandbox's modules.
pub struct KnownModules(pub Sandbox);

impl Modules for KnownModules {
    fn resolve(&self, name: &str) -> Option<String> {
        let action = Action::named(short_name(name)).map(|_| short_name(name).to_owned());
        action.or_else(|| Some(self.0.catalogue().find(name)?.name().to_owned()))
    }

    fn group(&self, group: &str) -> Vec<String> {
        let catalogue = self.0.catalogue();
        // A group's defaults are often credentials, so a third party cannot join one by its own word.
        let is_member = |name: &String| {
            let module = catalogue.find(name).filter(|module| module.is_builtin());
            module.is_some_and(|module| module.spec().groups.iter().any(|own| own == group))
        };
        catalogue.names().filter(is_member).collect()
    }

    fn names(&self) -> Vec<String> {
        let actions = Action::NAMED.iter().flat_map(|(name, _)| [name.to_string(), format!("ansible.builtin.{name}")]);
        self.0.catalogue().names().chain(actions).collect()
    }
}

/// An action's arguments. One that is null counts as not given.
impl Attempt<'_> {
    fn fault(&self, name: &str, message: impl Into<String>) -> Error {
        Error::new(message).at(self.task.action.span_of(name))
    }

    fn given(&self, name: &str) -> Option<&Value> {
        self.arguments.get(name).filter(|value| !value.is_none())
    }

    /// For a parameter that is also left out by an empty or a false value.
    fn filled(&self, name: &str) -> Option<&Value> {
        self.given(name).filter(|value| value.is_truthy())
    }

    fn read<T>(&self, name: &str, kind: &str, convert: impl Fn(&Value) -> Option<T>) -> Result<Option<T>> {
        let wrong =
            |value: &Value| self.fault(name, format!("the '{name}' option must be {kind}, got: {}", value.repr()));
        self.given(name).map(|value| convert(value.defined()?).ok_or_else(|| wrong(value))).transpose()
    }

    fn missing(&self, name: &str) -> Error {
        self.fault(name, format!("missing required arguments: {name}"))
    }

    fn flag(&self, name: &str) -> Result<Option<bool>> {
        self.read(name, "true or false", Value::to_boolean)
    }

    fn text(&self, name: &str) -> Result<Option<String>> {
        self.read(name, "a string", keyword::scalar_text)
    }

    fn number(&self, name: &str) -> Result<Option<f64>> {
        self.read(name, "a number", keyword::number)
    }

    /// A list of strings, or one string with commas between them.
    fn words(&self, name: &str) -> Result<Option<Vec<String>>> {
        self.read(name, "a list of strings", |value| match value.as_str() {
            Some(text) => {
                Some(text.split(',').map(str::trim).filter(|word| !word.is_empty()).map(String::from).collect())
            }
            None => value.as_list()?.iter().map(keyword::scalar_text).collect(),
        })
    }
}
