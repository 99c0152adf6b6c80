//! What a module asks to touch. A grant has the same shape.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::Malformed;

#[derive(Debug, Clone, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Needs {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub read: Vec<Scope>,
    /// Whatever may be written may be read.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub write: Vec<Scope>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub controller_write: Vec<Scope>,
    /// Programs, by name or path. `$name` is the program that an argument names or begins with.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub run: Vec<Reach>,
    /// `host:port`, where the host may begin with `*.` and the port may be `*`. `$name` is the
    /// address of the URL, or any port of the host, that an argument gives.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub connect: Vec<Reach>,
    /// Environment variables to read. A name may end in `*`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub env: Vec<String>,
    /// Environment variables to set for a program. A name may end in `*`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub set_env: Vec<String>,
    /// The variables that its parameters may take their defaults from.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub variables: Vec<String>,
    /// Other modules to run.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub modules: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub allow: Vec<Privilege>,
}

impl Needs {
    /// What needs no recorded grant, since a task names it: its paths on the machine, what is below them,
    /// and its addresses. A program is never among them, as the module would choose its arguments.
    pub fn scoped_to_arguments(&self) -> Self {
        let is_named = |scope: &&Scope| {
            scope.parameter.is_some()
                && scope.beside.is_none()
                && (scope.path.is_empty() || scope.path.starts_with('/'))
        };
        Self {
            read: self.read.iter().filter(is_named).cloned().collect(),
            write: self.write.iter().filter(is_named).cloned().collect(),
            connect: self.connect.iter().filter(|reach| reach.parameter().is_some()).cloned().collect(),
            ..Self::default()
        }
    }

    /// What is here and not in `granted`.
    pub fn beyond(&self, granted: &Self) -> Self {
        fn rest<T: Clone + PartialEq>(asked: &[T], granted: &[T]) -> Vec<T> {
            asked.iter().filter(|item| !granted.contains(item)).cloned().collect()
        }
        Self {
            read: rest(&self.read, &granted.read),
            write: rest(&self.write, &granted.write),
            controller_write: rest(&self.controller_write, &granted.controller_write),
            run: rest(&self.run, &granted.run),
            connect: rest(&self.connect, &granted.connect),
            env: rest(&self.env, &granted.env),
            set_env: rest(&self.set_env, &granted.set_env),
            variables: rest(&self.variables, &granted.variables),
            modules: rest(&self.modules, &granted.modules),
            allow: rest(&self.allow, &granted.allow),
        }
    }

    /// The parameters that any need is scoped to.
    pub fn parameters(&self) -> impl Iterator<Item = &str> {
        let scopes = self.read.iter().chain(&self.write).chain(&self.controller_write);
        let reaches = self.run.iter().chain(&self.connect).filter_map(Reach::parameter);
        let inner = scopes.clone().flat_map(|scope| names_in(&scope.path));
        scopes
            .flat_map(|scope| [&scope.parameter, &scope.beside, &scope.condition])
            .flatten()
            .map(String::as_str)
            .chain(inner)
            .chain(reaches)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Privilege {
    /// Make symlinks that point outside what the module may write.
    OutsideLinks,
    HardLinks,
    Devices,
    /// Leave setuid or setgid files.
    Setuid,
    /// Set facts outside the module's own namespace.
    Facts,
    /// Read accounts, addresses and the machine's identity.
    System,
    /// Use the connection itself, below the agent.
    Connection,
    /// Run programs on the controller or the delegate, and join them to programs on the host.
    Relay,
    /// Connect to wherever a granted address redirects.
    Redirects,
    /// Use the Kubernetes credentials that the task selects, and reach their cluster.
    Kubernetes,
    /// Have requests signed with the AWS credentials that the task selects, and reach their endpoints.
    Aws,
}

impl Privilege {
    pub fn name(self) -> &'static str {
        match self {
            Self::OutsideLinks => "outside-links",
            Self::HardLinks => "hard-links",
            Self::Devices => "devices",
            Self::Setuid => "setuid",
            Self::Facts => "facts",
            Self::System => "system",
            Self::Connection => "connection",
            Self::Relay => "relay",
            Self::Redirects => "redirects",
            Self::Kubernetes => "kubernetes",
            Self::Aws => "aws",
        }
    }
}

/// One file or a tree: `/etc/hosts`, `~/.ssh/**`, `$dest`, `$dest/**`, `$dest.gz`, `$root/etc/passwd`
/// or `/etc/app/$name.conf`.
/// After it may come `beside $parameter`, and then `if $parameter`.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize, Serialize)]
#[serde(try_from = "String", into = "String")]
pub struct Scope {
    /// The parameter whose value, or each of whose values, comes before `path`.
    pub parameter: Option<String>,
    pub path: String,
    pub tree: bool,
    /// A relative value starts in the folder that holds this parameter's path, as a symlink's text does.
    pub beside: Option<String>,
    /// A `bool` parameter, such as `follow`, without which the scope grants nothing.
    pub condition: Option<String>,
}

impl TryFrom<String> for Scope {
    type Error = Malformed;

    fn try_from(text: String) -> Result<Self, Malformed> {
        let mut rest = text.as_str();
        let [condition, beside] = [" if $", " beside $"].map(|word| {
            let (before, parameter) = rest.rsplit_once(word)?;
            rest = before;
            Some(parameter.to_owned())
        });
        let (rest, tree) = rest.strip_suffix("/**").map_or((rest, false), |rest| (rest, true));
        let (parameter, path) = match rest.strip_prefix('$') {
            Some(rest) => {
                let (parameter, path) = rest.split_at(rest.find(['/', '.']).unwrap_or(rest.len()));
                (Some(parameter.to_owned()), path)
            }
            None if text.starts_with(['/', '~']) => (None, if rest.is_empty() { "/" } else { rest }),
            None => return Err(Malformed::Relative(text)),
        };
        if path.contains('*')
            || names_in(path).any(str::is_empty)
            || path.split('/').any(|part| matches!(part, "." | ".."))
        {
            return Err(Malformed::Path(text));
        }
        Ok(Self { parameter, path: path.to_owned(), tree, beside, condition })
    }
}

/// The name after each `$` of a path. `$$` is a dollar sign.
fn names_in(path: &str) -> impl Iterator<Item = &str> {
    let ends_name = |character: char| !character.is_ascii_alphanumeric() && character != '_';
    let rests = path.split("$$").flat_map(|part| part.split('$').skip(1));
    rests.map(move |rest| rest.split(ends_name).next().unwrap_or_default())
}

impl fmt::Display for Scope {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        if let Some(parameter) = &self.parameter {
            write!(formatter, "${parameter}")?;
        }
        match self.tree {
            true => write!(formatter, "{}/**", self.path.trim_end_matches('/'))?,
            false => formatter.write_str(&self.path)?,
        }
        for (word, parameter) in [("beside", &self.beside), ("if", &self.condition)] {
            parameter.iter().try_for_each(|parameter| write!(formatter, " {word} ${parameter}"))?;
        }
        Ok(())
    }
}

impl From<Scope> for String {
    fn from(scope: Scope) -> Self {
        scope.to_string()
    }
}

/// A program or an address: `*`, `$parameter`, or a fixed one.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize, Serialize)]
#[serde(from = "String", into = "String")]
pub enum Reach {
    Any,
    Argument(String),
    Fixed(String),
}

impl Reach {
    pub fn parameter(&self) -> Option<&str> {
        match self {
            Self::Argument(parameter) => Some(parameter),
            Self::Any | Self::Fixed(_) => None,
        }
    }
}

impl From<String> for Reach {
    fn from(text: String) -> Self {
        match text.strip_prefix('$') {
            Some(parameter) => Self::Argument(parameter.to_owned()),
            None if text == "*" => Self::Any,
            None => Self::Fixed(text),
        }
    }
}

impl fmt::Display for Reach {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Any => formatter.write_str("*"),
            Self::Argument(parameter) => write!(formatter, "${parameter}"),
            Self::Fixed(text) => formatter.write_str(text),
        }
    }
}

impl From<Reach> for String {
    fn from(reach: Reach) -> Self {
        reach.to_string()
    }
}
