//! Performs the engine's own actions.

mod argument_spec;
mod facts;
mod include_vars;
mod inventory;
mod messages;
mod rehearsal;
mod waiting;

use playbox_sandbox::manifest::Type;
use playbox_value::key_value::RAW_PARAMS;
use playbox_value::{Error, Map, Result, Value};

use crate::action::Action;
use crate::attempt::Attempt;
use crate::result::TaskResult;
pub use facts::FACTS_GATHERED;
pub use rehearsal::{included_variables, role_arguments_fault};

impl Action {
    /// The task's arguments as the manifest has them: checked, coerced, and with its defaults.
    fn checked(self, attempt: &Attempt) -> Result<Map> {
        let (spec, mut arguments) = (self.spec(), attempt.arguments.clone());
        if let Some(parameter) = &spec.free_form
            && let Some(text) = arguments.remove(RAW_PARAMS).filter(|_| !arguments.contains_key(parameter.as_str()))
        {
            arguments.insert(parameter, text);
        }
        // What the checker does not look into stays here, where it keeps its trust and its types.
        let is_opaque = |name: &str, value: &Value| match spec.parameters.get(name).map(|parameter| parameter.kind) {
            None | Some(Type::Raw) => !value.is_none(),
            Some(kind) => kind == Type::Dict && value.is_mapping() || kind == Type::Str && value.as_str().is_some(),
        };
        let outline = |name: &str, value: &Value| match value {
            _ if !is_opaque(name, value) || value.as_str().is_some_and(|text| text.len() < 100) => value.to_json(),
            _ if value.as_str().is_some() => "...".into(),
            _ => serde_json::Map::new().into(),
        };
        let declared = arguments.iter().map(|(name, value)| (name.to_str(), value));
        let declared = declared.filter(|(name, _)| !spec.open || spec.parameters.contains_key(&**name));
        let checked =
            self.signature().check(declared.map(|(name, value)| (name.to_string(), outline(&name, value))).collect());
        for (name, value) in checked.map_err(|fault| attempt.argument_fault(fault))? {
            if !arguments.get(&name).is_some_and(|given| is_opaque(&name, given)) {
                arguments.insert(name, &value);
            }
        }
        Ok(arguments)
    }

    pub(crate) fn perform(self, attempt: &Attempt) -> Result<TaskResult> {
        let attempt = &Attempt { arguments: &self.checked(attempt)?, ..*attempt };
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

/// An action's checked arguments. One that is null counts as not given.
impl Attempt<'_> {
    fn fault(&self, name: &str, message: impl Into<String>) -> Error {
        Error::new(message).at(self.task.action.span_of(name))
    }

    fn wrong_kind(&self, name: &str, wanted: &str, value: &Value) -> Error {
        match value.defined() {
            Ok(value) => self.fault(name, format!("the '{name}' option must be {wanted}, got: {}", value.repr())),
            // In a rehearsal, it stands for a template.
            Err(unknown) => unknown,
        }
    }

    fn given(&self, name: &str) -> Option<&Value> {
        self.arguments.get(name).filter(|value| !value.is_none())
    }

    /// For a parameter that is also left out by an empty or a false value.
    fn filled(&self, name: &str) -> Option<&Value> {
        self.given(name).filter(|value| value.is_truthy())
    }

    fn flag(&self, name: &str) -> bool {
        self.filled(name).is_some()
    }

    fn text(&self, name: &str) -> Option<&str> {
        self.given(name)?.as_str()
    }

    fn number(&self, name: &str) -> Option<f64> {
        self.given(name)?.as_f64()
    }

    fn mapping(&self, name: &str) -> Map {
        self.given(name).and_then(Value::to_map).unwrap_or_default()
    }

    /// A list's items as text, empty ones too.
    fn words(&self, name: &str) -> Option<Vec<String>> {
        Some(self.given(name)?.as_list()?.iter().map(|item| item.to_str().into_owned()).collect())
    }
}
