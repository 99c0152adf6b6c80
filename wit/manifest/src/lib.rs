//! The format of `module.yml`: what a component's modules are called, take, return and need.
//! The engine checks arguments against it, and the SDK derives its argument types from it.

mod needs;
mod parameter;

use std::sync::OnceLock;

use indexmap::IndexMap;
use serde::Deserialize;

pub use needs::{Needs, Privilege, Reach, Scope};
pub use parameter::{DefaultSource, IfNull, Parameter, Parameters, SourceKind, Type};

/// The custom section of a component that holds its manifest, as YAML text.
pub const SECTION: &str = "playbox:manifest";

/// The version of this format.
pub const FORMAT: u32 = 1;

/// The name under which any module can include the parameters that set a file's owner and mode.
pub const FILE_ATTRIBUTES: &str = "file_attributes";

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Syntax(#[from] serde_yaml::Error),
    #[error("the manifest has format {0}, and this playbox reads format {FORMAT}")]
    Format(u32),
    #[error("`{0}` is not a name: use letters, digits and `_`, with dots between the parts")]
    Name(String),
    #[error("module `{module}`: {problem}")]
    Module { module: String, problem: String },
}

/// A value that has a syntax of its own, and breaks it.
#[derive(Debug, thiserror::Error)]
pub enum Malformed {
    #[error("the path `{0}` must begin with `/`, `~` or `$parameter`")]
    Relative(String),
    #[error("the path `{0}` may have no `..`, `$` only before a name, and `*` only in a last `/**`")]
    Path(String),
    #[error("`{0}` is not `shell`, `python`, variable:NAME, fact:NAME or environment:NAME")]
    Source(String),
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Manifest {
    pub format: u32,
    /// Sets of parameters that several modules `include`.
    #[serde(default)]
    pub shared: IndexMap<String, Parameters>,
    #[serde(default)]
    pub modules: Vec<Module>,
    /// The Jinja filters that the component exports, each with its description.
    #[serde(default)]
    pub filters: IndexMap<String, String>,
    #[serde(default)]
    pub tests: IndexMap<String, String>,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Module {
    pub name: String,
    /// Other names, such as the fully qualified ones.
    pub aliases: Vec<String>,
    pub summary: String,
    pub description: String,
    /// Whether the module can predict its changes. One that cannot is skipped in check mode.
    pub check_mode: bool,
    /// Whether it asks programs, and then changes what they keep, so that two of its tasks on one machine must take
    /// turns. A third party's module is taken to, unless it says otherwise.
    pub takes_turns: Option<bool>,
    /// Whether a program of its that changes the machine is left to finish when the task is interrupted or times out.
    pub uninterruptible: bool,
    /// A parameter that lists the files which its programs edit, where the gate cannot see that. Its tasks take turns on them.
    pub edits: Option<String>,
    /// Which of its programs' output `--stream` shows: those with one of these first arguments, or with `*`, all.
    pub streams: Vec<String>,
    /// Whether its whole work is one program, which as an `async` job is left to the host.
    pub detaches: bool,
    /// Whether what it sends below the agent answers over SSH as a terminal would.
    pub terminal: bool,
    /// Whether an ad hoc run shows its `stdout` and `stderr` as they are, in the place of its result.
    pub plain_output: bool,
    /// Whether Ansible finds no Python for it, so that it does not set `discovered_interpreter_python`.
    pub without_python: bool,
    pub passes_to: Option<PassesTo>,
    /// Only a built-in's counts.
    pub serves: Option<Service>,
    /// The parameter that takes the task's free-form text, as in `command: ls -l`.
    pub free_form: Option<String>,
    /// Whether that text is a command line, in which `name=value` is a word like any other.
    pub command_line: bool,
    /// The message for a parameter that it does not have, with `{parameter}` for the name.
    pub if_unknown: Option<String>,
    /// Accept undeclared parameters too, to pass them on to another module.
    pub open: bool,
    /// The `module_defaults` groups that the module belongs to.
    pub groups: Vec<String>,
    /// Why the module's code does not read its arguments field by field. See [`Parameter::unread`].
    pub unread: Option<String>,
    pub include: Vec<String>,
    /// After `Manifest::parse`, this holds the included parameters too.
    pub parameters: Parameters,
    /// Sets of which at most one may be given.
    pub exclusive: Vec<Vec<String>>,
    /// Sets of which all or none must be given.
    pub together: Vec<Vec<String>>,
    /// Sets of which at least one must be given.
    pub one_of: Vec<Vec<String>>,
    pub required_if: Vec<RequiredIf>,
    /// Parameters that, if given, need all of some others.
    pub required_by: IndexMap<String, Vec<String>>,
    /// The keys of the result, each with its description.
    pub returns: IndexMap<String, String>,
    pub examples: String,
    pub needs: Needs,
}

/// A module that stands for one of several, whose `module_defaults` then apply to its tasks too.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PassesTo {
    /// The parameter that names the one.
    pub parameter: String,
    pub modules: Vec<String>,
}

/// Work that the engine needs a module for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Service {
    /// Gathering a host's facts.
    Facts,
    /// Running the modules that were written for Ansible. A playbook cannot name it.
    Python,
}

/// When `parameter` has `value`, `requires` must be given: all of them, or with `any`, at least one.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RequiredIf {
    pub parameter: String,
    pub value: serde_json::Value,
    pub requires: Vec<String>,
    #[serde(default)]
    pub any: bool,
}

impl Manifest {
    pub fn parse(text: &str) -> Result<Self, Error> {
        let text = text.trim_start_matches('\u{feff}');
        serde_yaml::from_str::<Self>(text).map_err(|error| explain(text, error))?.complete()
    }

    /// Checks one that was just deserialised, and gives its modules the parameters that they include.
    fn complete(mut self) -> Result<Self, Error> {
        if self.format != FORMAT {
            return Err(Error::Format(self.format));
        }
        let mut modules = std::mem::take(&mut self.modules);
        for module in &mut modules {
            self.include_shared(module)?;
            module.check()?;
        }
        self.filters.keys().chain(self.tests.keys()).try_for_each(|name| check_name(name))?;
        Ok(Self { modules, ..self })
    }

    /// What the component is called: the name of its first module, filter or test.
    pub fn name(&self) -> Option<&str> {
        let modules = self.modules.iter().map(|module| &module.name);
        modules.chain(self.filters.keys()).chain(self.tests.keys()).next().map(String::as_str)
    }

    /// The parameters that a module gets by including `name`.
    pub fn shared_parameters(&self, name: &str) -> Option<&Parameters> {
        static ATTRIBUTES: OnceLock<Parameters> = OnceLock::new();
        let parse = || serde_yaml::from_str(include_str!("file_attributes.yml")).expect("every build reads this file");
        match name {
            FILE_ATTRIBUTES => Some(ATTRIBUTES.get_or_init(parse)),
            _ => self.shared.get(name),
        }
    }

    /// A module's own definition of a parameter wins over an included one.
    fn include_shared(&self, module: &mut Module) -> Result<(), Error> {
        for name in &module.include {
            let missing = || module.error(format!("it includes `{name}`, which is not under `shared`"));
            for (name, parameter) in self.shared_parameters(name).ok_or_else(missing)? {
                module.parameters.entry(name.clone()).or_insert_with(|| parameter.clone());
            }
        }
        Ok(())
    }
}

/// The `format` of a versioned file. A newer one fails on its first unknown key, which would be a
/// misleading thing to report, so this is read by itself.
pub fn format_of(text: &str) -> Option<u32> {
    #[derive(Deserialize)]
    struct Versioned {
        format: u32,
    }
    serde_yaml::from_str(text).ok().map(|Versioned { format }| format)
}

fn explain(text: &str, error: serde_yaml::Error) -> Error {
    format_of(text).filter(|format| *format != FORMAT).map_or(error.into(), Error::Format)
}

fn check_name(name: &str) -> Result<(), Error> {
    let plain = |character: char| character.is_ascii_alphanumeric() || character == '_';
    match name.split('.').all(|part| !part.is_empty() && part.chars().all(plain)) {
        true => Ok(()),
        false => Err(Error::Name(name.to_owned())),
    }
}

impl Module {
    /// The name and then the aliases.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        std::iter::once(&self.name).chain(&self.aliases).map(String::as_str)
    }

    fn error(&self, problem: String) -> Error {
        Error::Module { module: self.name.clone(), problem }
    }

    fn check(&self) -> Result<(), Error> {
        self.names().try_for_each(check_name).map_err(|error| self.error(error.to_string()))?;
        let sets = self.exclusive.iter().chain(&self.together).chain(&self.one_of).flatten();
        let conditions = self.required_if.iter().flat_map(|rule| rule.requires.iter().chain([&rule.parameter]));
        let switches = self.parameters.values().flat_map(|parameter| parameter.unless.iter().chain(&parameter.only_if));
        let dependents = self.required_by.iter().flat_map(|(name, others)| others.iter().chain([name]));
        let single = [self.free_form.as_ref(), self.edits.as_ref(), self.passes_to.as_ref().map(|to| &to.parameter)];
        let mentioned = sets.chain(conditions).chain(switches).chain(dependents).chain(single.into_iter().flatten());
        let mentioned = mentioned.map(String::as_str);
        match mentioned.chain(self.needs.parameters()).find(|name| !self.parameters.contains_key(*name)) {
            Some(name) => Err(self.error(format!("it mentions `{name}`, which is not one of its parameters"))),
            None => Ok(()),
        }
    }
}
