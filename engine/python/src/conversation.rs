//! One call of a plugin, in the sandbox or by the bridge: the request, the plugin's questions, and its reply.

use std::path::PathBuf;

use playbox_template::{ForeignPlugin, Scope};
use playbox_value::{Diagnostic, Error, Map, Result, Value};
use serde_json::{Value as Json, json};

use super::wire::{Withheld, decode};

/// A plugin of any kind, as it was found.
#[derive(Clone)]
pub struct Plugin {
    /// As in the name of its folder.
    pub kind: &'static str,
    /// In full, unless it is the project's own.
    pub name: String,
    /// Where it is, if it is the project's own.
    pub folder: Option<PathBuf>,
}

impl From<ForeignPlugin> for Plugin {
    fn from(ForeignPlugin { kind, name, folder }: ForeignPlugin) -> Self {
        Self { kind: kind.name(), name, folder }
    }
}

impl Plugin {
    /// Whether it only works on what it is given.
    pub fn is_pure(&self) -> bool {
        matches!(self.kind, "filter" | "test")
    }
}

pub struct Request<'a> {
    pub plugin: &'a Plugin,
    pub positional: Value,
    pub keywords: Map,
}

/// Where a callback gets its events.
pub trait Feed {
    /// It has started, and has methods for the `wanted` events. Those for the `guards` may exit.
    fn begin(&mut self, wanted: Vec<String>, guards: Vec<String>) -> Result<()>;

    /// Waits for the next event. `None` once the run is over.
    fn next(&mut self) -> Option<Value>;

    /// It has exited, which is how a callback stops a run.
    fn veto(&mut self);

    /// One of the play's, from any layer or from this one.
    fn variable(&self, name: &str, layer: Option<usize>) -> Option<Value>;

    /// `line` has its `text`, and may have `color`, `stderr` and `banner`.
    fn print(&mut self, line: &Value);
}

pub struct Conversation<'a> {
    pub scope: &'a Scope<'a>,
    withheld: Withheld,
    sees_variables: bool,
    /// A variable's own error says more than what the plugin makes of it.
    fault: Option<Error>,
}

impl<'a> Conversation<'a> {
    pub fn new(scope: &'a Scope<'a>, plugin: &Plugin, sees_variables: bool) -> Self {
        let withheld = Withheld { tells_trust: !plugin.is_pure(), ..Withheld::default() };
        Self { scope, withheld, sees_variables, fault: None }
    }

    pub fn opening(&mut self, Request { plugin, positional, keywords }: &Request) -> Json {
        let variables = Some(self.scope.variables()).filter(|_| self.sees_variables);
        let mut names = variables.map(|variables| variables.names()).unwrap_or_default();
        let unlisted = ["hostvars", "ansible_search_path"].into_iter();
        names.extend(unlisted.filter(|name| variables.is_some_and(|all| all.get(name).is_some())).map(Into::into));
        json!({
            "kind": plugin.kind,
            "name": plugin.name,
            "base": variables.and_then(|variables| variables.get("playbook_dir")).map(|folder| folder.to_string()),
            "positional": self.withheld.encode(positional),
            "keywords": self.withheld.encode(&keywords.clone().into()),
            "names": names.iter().map(|name| name.as_str()).collect::<Json>(),
        })
    }

    /// Passes on a message's warnings, and gives what the plugin came to, unless the message is a question.
    pub fn outcome(&mut self, message: &Json) -> Option<Result<Value>> {
        for warning in message["warnings"].as_array().into_iter().flatten().filter_map(Json::as_str) {
            self.scope.engine().warn(Diagnostic::warning(warning));
        }
        let Some(text) = message["error"].as_str() else { return message.get("result").map(decode) };
        let error = if message["undefined"] == true { Error::undefined(text) } else { Error::new(text) };
        Some(Err(self.fault.take().unwrap_or(error)))
    }

    /// Answers a question about a variable, or about something that was withheld.
    pub fn answer(&mut self, question: &Json) -> Json {
        let found = self.find(question);
        self.tell(found)
    }

    /// The same, for a callback.
    pub fn answer_from(&mut self, feed: &mut dyn Feed, question: &Json) -> Result<Json> {
        let names = |key: &str| serde_json::from_value(question[key].clone()).unwrap_or_default();
        let layer = question["layer"].as_u64().map(|layer| layer as usize);
        let found = match (question["feed"].as_str(), question["variable"].as_str()) {
            (Some("begin"), _) => feed.begin(names("wanted"), names("guards")).map(|()| None)?,
            (Some("veto"), _) => {
                feed.veto();
                None
            }
            (Some("next"), _) => Some(feed.next().into()),
            (Some("print"), _) => decode(&question["line"]).map(|line| feed.print(&line)).map(|()| None)?,
            (_, variable) => variable.and_then(|name| feed.variable(name, layer)),
        };
        // An event is data, with nothing in it for the callback to evaluate or to ask about.
        let found = found.map(|value| Withheld::default().encode(&value));
        Ok(found.map_or_else(|| json!({}), |value| json!({"value": value})))
    }

    pub fn tell(&mut self, found: Result<Option<Value>>) -> Json {
        match found {
            Ok(Some(value)) => json!({"value": self.withheld.encode(&value)}),
            Ok(None) => json!({}),
            Err(error) => json!({"undefined": error.is_undefined(), "error": self.fault.insert(error).message}),
        }
    }

    fn find(&self, question: &Json) -> Result<Option<Value>> {
        let number = |key: &str| question[key].as_u64().and_then(|number| usize::try_from(number).ok());
        if let Some(name) = question["variable"].as_str() {
            let written = self.scope.variables().get(name).filter(|_| self.sees_variables);
            return written.map(|value| self.opened(&value)).transpose();
        }
        if let Some(template) = number("render").and_then(|number| self.withheld.templates.get(number)) {
            return self.scope.render(template).map(Some);
        }
        match (number("lazy").and_then(|number| self.withheld.mappings.get(number)), question["key"].as_str()) {
            (Some(lazy), Some(key)) => lazy.get(key).map(|value| value.defined().cloned()).transpose(),
            (Some(lazy), None) => Ok(Some(lazy.keys().into_iter().collect())),
            (None, _) => Err(Error::new("the plugin used variables that it had kept from an earlier call")),
        }
    }

    /// As in Ansible, a plugin reads a vault string as its text, and must render a template itself.
    fn opened(&self, value: &Value) -> Result<Value> {
        match value {
            Value::Vault(_) => Ok(self.scope.resolve(value)),
            Value::List(_) | Value::Map(_) if value.needs_rendering() => value.try_map_items(|item| self.opened(item)),
            _ => Ok(value.clone()),
        }
    }
}
