//! The format of `module.yml`: what a component's modules are called, take, return and need.
//! The engine checks arguments against it, and the SDK derives its argument types from it.

mod needs;
mod parameter;

use std::sync::OnceLock;

use indexmap::IndexMap;
use serde::Deserialize;

pub use needs::{Needs, Privilege, Reach, Scope};
pub use parameter::{IfNull, Parameter, Parameters, SourceKind, Type};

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
    #[error("{0}")]
    Name(String),
    #[error("module `{module}`: {problem}")]
    Module { module: String, problem: String },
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
    /// The parameter that takes the task's free-form text, as in `command: ls -l`.
    pub free_form: Option<String>,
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
    /// The keys of the result, each with its description.
    pub returns: IndexMap<String, String>,
    pub examples: String,
    pub needs: Needs,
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
    pub fn complete(mut self) -> Result<Self, Error> {
        if self.format != FORMAT {
            return Err(Error::Format(self.format));
        }
        let mut modules = std::mem::take(&mut self.modules);
        for module in &mut modules {
            self.include_shared(module)?;
            module.check().map_err(|problem| module.error(problem))?;
        }
        self.filters.keys().chain(self.tests.keys()).try_for_each(|name| check_name(name)).map_err(Error::Name)?;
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

fn check_name(name: &str) -> Result<(), String> {
    let plain = |character: char| character.is_ascii_alphanumeric() || character == '_';
    match name.split('.').all(|part| !part.is_empty() && part.chars().all(plain)) {
        true => Ok(()),
        false => Err(format!("`{name}` is not a name: use letters, digits and `_`, with dots between the parts")),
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

    fn check(&self) -> Result<(), String> {
        self.names().try_for_each(check_name)?;
        let sets = self.exclusive.iter().chain(&self.together).chain(&self.one_of).flatten();
        let conditions = self.required_if.iter().flat_map(|rule| rule.requires.iter().chain([&rule.parameter]));
        let switches = self.parameters.values().flat_map(|parameter| parameter.unless.iter().chain(&parameter.only_if));
        let mentioned = sets.chain(conditions).chain(switches).chain(&self.free_form).map(String::as_str);
        match mentioned.chain(self.needs.parameters()).find(|name| !self.parameters.contains_key(*name)) {
            Some(name) => Err(format!("it mentions `{name}`, which is not one of its parameters")),
            None => Ok(()),
        }
    }
}
