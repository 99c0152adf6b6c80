//! The names that a task can run: the engine's actions and the sandbox's modules.

use playbox_project::playbook::{Modules, TextForm};
use playbox_project::short_name;
use playbox_sandbox::Sandbox;
use playbox_sandbox::manifest::Service;
use playbox_value::Error;

use crate::action::Action;

/// Tells the loader which names are the engine's actions or the sandbox's modules.
pub struct KnownModules(pub Sandbox);

impl Modules for KnownModules {
    fn resolve(&self, name: &str) -> Option<String> {
        let action = Action::named(short_name(name)).map(|_| short_name(name).to_owned());
        action.or_else(|| {
            Some(self.0.catalogue().find(name).filter(|module| !module.serves(Service::Python))?.name().to_owned())
        })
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

    fn text_form(&self, name: &str) -> TextForm {
        text_form(&self.0, name)
    }

    fn names(&self) -> Vec<String> {
        let actions = Action::NAMED.iter().flat_map(|(name, _)| [name.to_string(), format!("ansible.builtin.{name}")]);
        self.0.catalogue().names().chain(actions).collect()
    }
}

pub fn unknown(sandbox: &Sandbox, name: &str) -> Error {
    let known = KnownModules(sandbox.clone()).names();
    Error::new(format!("playbox has no module named `{name}`")).suggest(name, known)
}

pub fn text_form(sandbox: &Sandbox, name: &str) -> TextForm {
    match Action::named(short_name(name)) {
        Some(action) if action.takes_map_as_text() || action == Action::IncludeVars => TextForm::Free,
        None if sandbox.catalogue().find(name).is_some_and(|module| module.spec().command_line) => {
            TextForm::CommandLine
        }
        _ => TextForm::Pairs,
    }
}
