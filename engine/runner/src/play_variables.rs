//! The variables that all the hosts of a play share.

use std::sync::Arc;

use indexmap::IndexSet;
use playbox_project::playbook::{Play, Role};
use playbox_template::Engine;
use playbox_value::{Map, Result};

use crate::run::Run;

#[derive(Clone)]
pub struct PlayVariables {
    pub play: Arc<Play>,
    /// `vars`, the answers to prompts, and the `vars_files` that are the same for every host.
    pub vars: Map,
    /// How many of the `vars_files` are in `vars`.
    pub files_loaded: usize,
    pub role_defaults: Map,
    pub role_vars: Map,
    /// Once for each use.
    pub role_names: Vec<String>,
    pub dependency_names: IndexSet<String>,
    pub magic: Map,
}

impl PlayVariables {
    pub fn new(run: &Run, play: &Arc<Play>) -> Self {
        let mut variables = Self {
            play: play.clone(),
            vars: play.vars.clone(),
            files_loaded: 0,
            role_defaults: Map::new(),
            role_vars: Map::new(),
            role_names: Vec::new(),
            dependency_names: IndexSet::new(),
            magic: Map::new(),
        };
        variables.add_roles(run, &play.roles);
        variables
    }

    pub fn add_roles(&mut self, run: &Run, roles: &[Arc<Role>]) {
        for role in roles {
            self.role_names.push(role.full_name.clone());
            self.dependency_names.extend(role.dependency_names.iter().cloned());
            if role.public {
                run.settings.hash_behaviour.combine(&mut self.role_defaults, &role.exported_defaults);
                run.settings.hash_behaviour.combine(&mut self.role_vars, &role.exported_vars);
            }
        }
    }

    /// Loads the `vars_files` up to the first that has a templated name or does not exist yet.
    pub fn load_files(&mut self, run: &Run, engine: &Engine) -> Result<()> {
        let play = self.play.clone();
        for entry in play.vars_files.iter().take_while(|entry| !entry.value.needs_rendering()) {
            let found = run
                .vars_files
                .first_found(&run.settings, engine, &play.directory, &entry.value)
                .map_err(|error| error.at(&entry.span))?;
            let Some(variables) = found else { break };
            run.settings.hash_behaviour.combine(&mut self.vars, &variables);
            self.files_loaded += 1;
        }
        Ok(())
    }
}
