//! A module's parameters.

use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::Value;

pub type Parameters = IndexMap<String, Parameter>;

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Parameter {
    #[serde(rename = "type")]
    pub kind: Type,
    pub description: String,
    pub required: bool,
    pub default: Option<Value>,
    /// Where the engine looks for a value, in order, if the task gives none, an empty one, or `default`.
    pub default_from: Vec<DefaultSource>,
    /// What a null means, where that is not what follows from `type`, `default`, `required` and `choices`.
    pub if_null: Option<IfNull>,
    pub aliases: Vec<String>,
    /// The values allowed, for the parameter or for each element of a list.
    pub choices: Vec<Value>,
    /// The type of a list's elements. Without it they are `raw`.
    pub elements: Option<Type>,
    /// The keys of a `dict`, or of each `dict` in a list.
    pub options: Parameters,
    /// Refuses what is another kind of thing: a list for a `str`, a number for a `list`, or text for a `dict`.
    pub strict: bool,
    /// The value is masked wherever it would be shown.
    pub secret: bool,
    /// The value names a file on the controller, which the module reads through `sources`.
    pub source: Option<SourceKind>,
    /// A `bool` parameter that turns `source` off, such as `remote_src`.
    pub unless: Option<String>,
    /// A `bool` parameter that turns `source` off when it is false.
    pub only_if: Option<String>,
    /// The value names the folder that the task's private one is made in.
    pub scratch: bool,
    /// Why the module's code has no use for the value. Otherwise, in Rust, not reading it is a warning.
    pub unread: Option<String>,
    /// Why a task that gives this parameter is refused.
    pub unsupported: Option<String>,
}

/// Written as `shell`, `python`, `variable:NAME`, `fact:NAME` or `environment:NAME`.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub enum DefaultSource {
    /// The shell that the host is set to use.
    Shell,
    /// The Python that Ansible would run the module with.
    Python,
    /// A third party needs it under `variables`.
    Variable(String),
    /// An entry of `ansible_facts`. A third party needs `ansible_NAME` under `variables`.
    Fact(String),
    /// An entry of the task's `environment`. A third party needs it under `env`.
    Environment(String),
}

impl TryFrom<String> for DefaultSource {
    type Error = crate::Malformed;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        Ok(match text.split_once(':') {
            None if text == "shell" => Self::Shell,
            None if text == "python" => Self::Python,
            Some(("variable", name)) => Self::Variable(name.to_owned()),
            Some(("fact", name)) => Self::Fact(name.to_owned()),
            Some(("environment", name)) => Self::Environment(name.to_owned()),
            _ => return Err(crate::Malformed::Source(text)),
        })
    }
}

/// Without this, a null leaves a parameter unset only if it is optional and has neither a default nor choices.
/// For any other it is a value like the rest: empty as a string or a path, itself as `raw`, and otherwise wrong.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum IfNull {
    /// The parameter takes its default, or stays unset. It then breaks no rule, not even `required_if`.
    AsOmitted,
    AsFalse,
    Refused,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Type {
    #[default]
    Str,
    Bool,
    Int,
    Float,
    /// A string in which `~` and variables are expanded as on the task's machine.
    Path,
    /// The same, expanded as on the controller.
    ControllerPath,
    /// A file mode as a string. A number becomes its octal digits, so YAML's `0644` is `"0644"`.
    Mode,
    List,
    Dict,
    /// Any value, unchanged.
    Raw,
}

impl Type {
    pub fn name(self) -> &'static str {
        match self {
            Self::Str => "str",
            Self::Bool => "bool",
            Self::Int => "int",
            Self::Float => "float",
            Self::Path => "path",
            Self::ControllerPath => "controller_path",
            Self::Mode => "mode",
            Self::List => "list",
            Self::Dict => "dict",
            Self::Raw => "raw",
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SourceKind {
    /// A file or a tree, looked for in `files/`.
    File,
    /// The same, named by the first word of a command line.
    Program,
    /// The files of a multipart form: the `filename` of each of a dict's values that has no `content`.
    /// A source's index is that value's place in the dict.
    Parts,
    /// A template, looked for in `templates/` and rendered. Its options, such as `trim_blocks`, are the
    /// task's other arguments, or if the value is a dict, the keys beside its `path`.
    Template,
}
