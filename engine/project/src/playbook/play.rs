//! Playbooks and plays, as loaded.

use std::path::PathBuf;
use std::sync::Arc;

use playbox_value::{Map, Span};

use super::scope::Scope;
use super::{Keywords, Role, Setting, Step, Task};

/// A playbook, with the plays of those that it imports in their places.
#[derive(Debug)]
pub struct Playbook {
    /// The absolute path of the file.
    pub path: PathBuf,
    pub plays: Vec<Arc<Play>>,
}

#[derive(Debug)]
pub struct Play {
    pub span: Span,
    /// May be a template. A play without a name is shown by its hosts, joined by commas.
    pub name: Option<Setting>,
    /// A pattern or a list of patterns; may be a template.
    pub hosts: Setting,
    /// The absolute folder of the file that holds this play: `playbook_dir`.
    pub directory: PathBuf,
    /// What the play's tasks inherit. The tasks have these already.
    pub keywords: Arc<Keywords>,

    /// `vars`, under those of the `import_playbook` entries that lead here.
    pub vars: Map,
    /// Each is a file name or a list of alternatives; may be a template.
    pub vars_files: Vec<Setting>,
    pub vars_prompt: Vec<Prompt>,

    pub force_handlers: Option<Setting>,
    pub gather_facts: Option<Setting>,
    pub max_fail_percentage: Option<Setting>,
    pub order: Option<Setting>,
    pub serial: Option<Setting>,
    pub strategy: Option<Setting>,

    /// The implicit `Gathering Facts` task. Its arguments are the play's `gather_subset`,
    /// `gather_timeout` and `fact_path`. Whether it runs is up to `gather_facts` and its tags.
    pub gather: Arc<Task>,
    pub pre_tasks: Vec<Step>,
    /// The `roles` section and then `tasks`: handlers are not flushed between the two.
    pub tasks: Vec<Step>,
    pub post_tasks: Vec<Step>,
    /// In the order that they run: those of `roles`, the play's own, those of `import_role`.
    pub handlers: Vec<Arc<Task>>,
    /// The roles of the `roles` section and of `import_role`, without their dependencies.
    pub roles: Vec<Arc<Role>>,
    pub(super) scope: Scope,
}

impl Play {
    /// The sections in the order that they run. Handlers are flushed after each.
    pub fn sections(&self) -> [&[Step]; 3] {
        [&self.pre_tasks, &self.tasks, &self.post_tasks]
    }
}

/// An entry of `vars_prompt`. Every value may be a template.
#[derive(Debug)]
pub struct Prompt {
    pub name: Setting,
    pub prompt: Option<Setting>,
    pub default: Option<Setting>,
    /// True unless set.
    pub private: Option<Setting>,
    pub confirm: Option<Setting>,
    pub encrypt: Option<Setting>,
    pub salt: Option<Setting>,
    pub salt_size: Option<Setting>,
    pub is_unsafe: Option<Setting>,
}
