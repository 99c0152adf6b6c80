//! The settings as `ansible-config` shows them: each one's value and where it came from, or its names and default.

use std::fmt;
use std::path::PathBuf;

use playbox_template::controller::Controller;
use playbox_value::Value;

use super::parse::{self, Origin, Setting};
use super::{Configuration, Given, Names, Settings, Treatment, table};

/// The inventory of a user who names none.
pub(crate) const USUAL_INVENTORY: &str = "/etc/ansible/hosts";

/// What a `[galaxy_server.NAME]` section can say.
const SERVER_KEYS: [&str; 9] =
    ["auth_url", "client_id", "client_secret", "password", "timeout", "token", "url", "username", "validate_certs"];

#[derive(Clone, PartialEq)]
pub enum Provenance {
    Default,
    File(PathBuf),
    Variable(String),
    /// It is no setting, but a fact about them.
    Nowhere,
}

impl fmt::Display for Provenance {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Default => f.write_str("default"),
            Self::File(path) => path.display().fmt(f),
            Self::Variable(name) => write!(f, "env: {name}"),
            Self::Nowhere => Ok(()),
        }
    }
}

pub struct Effective {
    pub name: &'static str,
    pub value: Value,
    pub provenance: Provenance,
}

impl Effective {
    fn new(name: &'static str, value: Value, provenance: Provenance) -> Self {
        Self { name, value, provenance }
    }

    /// Whether it holds a password or the like. `DEFAULT_ASK_PASS` and its kind only say whether to ask for one.
    pub fn is_secret(&self) -> bool {
        let endings = ["_PASS", "_PASSPHRASE", "_PRIVATE_KEY", "_SALT", "_secret", "password", "token"];
        !self.value.is_none() && !self.name.contains("_ASK_") && endings.iter().any(|end| self.name.ends_with(end))
    }
}

pub struct Described {
    pub names: Names,
    pub treatment: Treatment,
    /// Only an honoured setting has one.
    pub default: Option<Value>,
}

impl Configuration {
    /// The honoured settings, and those of the others that the user gave, by name.
    pub fn effective(&self, controller: &dyn Controller) -> Vec<Effective> {
        let effective = |(names, _): (Names, Treatment)| {
            let Some(given) = self.given(controller, &names) else {
                return Some(Effective::new(names.name, self.settings.shown(names.name)?, Provenance::Default));
            };
            let provenance = match &given.span {
                Some(line) => Provenance::File(line.path().into()),
                None => Provenance::Variable(given.name.into()),
            };
            Some(Effective::new(names.name, self.as_given(controller, names.name, &given), provenance))
        };
        let file = Effective::new("CONFIG_FILE", self.settings.config_file.to_value(), Provenance::Nowhere);
        let mut all: Vec<_> = table().filter_map(effective).chain([file]).collect();
        all.sort_by_key(|setting| setting.name);
        all
    }

    /// Read afresh, since loading has put playbox's own plugins in the place of those that the user named.
    fn as_given(&self, controller: &dyn Controller, name: &str, Given { text, span, .. }: &Given) -> Value {
        let mut settings = Settings::default();
        let read = settings.set(name, text, &Origin::new(controller, &self.current, span.as_ref()));
        read.ok().and_then(|()| settings.honoured(name)).unwrap_or_else(|| untyped(text))
    }

    /// What is given for each server of `server_list`.
    pub fn galaxy_servers(&self, controller: &dyn Controller) -> Vec<(&str, Vec<Effective>)> {
        let options = |server: &str| {
            let effective = |key| {
                let (text, provenance) = self.server_option(controller, server, key)?;
                let is_text = !matches!(key, "timeout" | "validate_certs");
                Some(Effective::new(key, if is_text { text.into() } else { untyped(&text) }, provenance))
            };
            SERVER_KEYS.into_iter().filter_map(effective).collect()
        };
        self.settings.galaxy_server_list.iter().map(|server| (server.as_str(), options(server))).collect()
    }

    /// A key of `[galaxy_server.NAME]`, or the variable that overrides it.
    pub fn server_option(&self, controller: &dyn Controller, server: &str, key: &str) -> Option<(String, Provenance)> {
        let variable = format!("ANSIBLE_GALAXY_SERVER_{server}_{key}").to_uppercase();
        let in_file = || {
            let text = self.option(&format!("galaxy_server.{server}"), key)?;
            Some((text.to_owned(), Provenance::File(self.settings.config_file.clone()?)))
        };
        let given = controller.env(&variable).map(|text| (text, Provenance::Variable(variable))).or_else(in_file);
        given.filter(|(text, _)| !text.is_empty())
    }
}

impl Described {
    /// Every setting, by name.
    pub fn all(controller: &dyn Controller) -> Vec<Self> {
        let mut defaults = Settings::default();
        defaults.fill_search_paths(controller);
        let describe = |(names, treatment): (Names, _)| Self { names, treatment, default: defaults.shown(names.name) };
        let mut all: Vec<_> = table().map(describe).collect();
        all.sort_by_key(|setting| setting.names.name);
        all
    }
}

impl Settings {
    /// An honoured setting, with what takes its place while it is unset.
    fn shown(&self, name: &str) -> Option<Value> {
        match name {
            "DEFAULT_HOST_LIST" if self.inventory.0.is_empty() => Some(Value::from_iter([USUAL_INVENTORY])),
            "GALAXY_TOKEN_PATH" => Some(self.galaxy_token_file().to_value()),
            _ => self.honoured(name),
        }
    }

    pub fn galaxy_token_file(&self) -> PathBuf {
        self.galaxy_token_path.clone().unwrap_or_else(|| self.home.join("galaxy_token"))
    }
}

/// playbox knows no type for a setting that it doesn't honour, and to a tool that reads it, `false` as text is true.
fn untyped(text: &str) -> Value {
    let text = parse::unquote(text);
    match (text.parse::<u64>(), parse::boolean(text)) {
        _ if text.len() > 1 && text.starts_with('0') => text.into(),
        (Ok(number), _) => number.into(),
        (_, Some(truth)) => truth.into(),
        _ => text.into(),
    }
}
