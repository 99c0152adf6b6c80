//! The order of precedence. A lookup, the list of names and `playbox vars` all go by this one.

use playbox_value::Map;

use super::Variables;
use crate::host::{Facts, RunVariables};

pub enum Layer<'a> {
    Map(Level, &'a Map),
    Facts(&'a Facts),
    Inventory,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Level {
    Extra,
    IncludeParameters,
    RoleParameters,
    Set,
    Included,
    Task,
    RoleVars,
    /// Those of all the play's public roles, merged.
    PublicRoleVars,
    /// One that depends on the host.
    VarsFile,
    /// The play's `vars`, merged with its prompts and its other `vars_files`.
    Play,
    RoleDefaults,
    PublicRoleDefaults,
}

impl Variables {
    /// Strongest first. Only a loop's own variables and the magic ones rank higher.
    pub fn ladder<'a>(&'a self, learnt: Option<&'a RunVariables>) -> impl Iterator<Item = Layer<'a>> {
        let (play, task) = (self.play.as_deref(), self.task.as_deref());
        let role = task.and_then(|task| task.role.as_deref());
        let above_files = [
            (Level::Extra, Some(&self.run.options.extra_vars)),
            (Level::IncludeParameters, task.map(|task| &task.include_params)),
            (Level::RoleParameters, role.map(|role| &role.params)),
            (Level::Set, learnt.map(|learnt| &learnt.set)),
            (Level::Included, learnt.map(|learnt| &learnt.included)),
            (Level::Task, task.map(|task| &task.vars)),
            (Level::RoleVars, role.map(|role| &role.vars)),
            (Level::PublicRoleVars, play.map(|play| &play.role_vars)),
        ];
        let visible = if self.is_naming_files { 1 } else { above_files.len() };
        let above_files = above_files.into_iter().take(visible).filter_map(|(level, map)| Some((level, map?)));
        let files = self.files.iter().rev().map(|file| (Level::VarsFile, file));
        let upper = above_files.chain(files).chain(play.map(|play| (Level::Play, &play.vars)));
        let of_host = learnt.map(|learnt| Layer::Facts(&learnt.facts)).into_iter().chain([Layer::Inventory]);
        let layer = |(level, map)| Layer::Map(level, map);
        upper.map(layer).chain(of_host).chain(self.role_defaults().map(layer))
    }

    pub(super) fn role_defaults(&self) -> impl Iterator<Item = (Level, &Map)> {
        let own =
            self.task.as_ref().and_then(|task| task.role.as_ref()).map(|role| (Level::RoleDefaults, &role.defaults));
        own.into_iter().chain(self.play.as_ref().map(|play| (Level::PublicRoleDefaults, &play.role_defaults)))
    }
}
