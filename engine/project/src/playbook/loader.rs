//! The entry points for loading: whole playbooks before a run, and dynamic includes during it.

use std::collections::HashMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use playbox_python::Bridge;
use playbox_template::Engine;
use playbox_value::yaml::Node;
use playbox_value::{Diagnostic, Map, Result, Value};

use super::load::{Reader, RoleRequest};
use super::{ActionKind, Include, Play, Playbook, Role, RoleKey, Setting, Step, Task};
use crate::config::Settings;

/// What the loader needs to know about modules and the engine's own actions.
pub trait Modules: Send + Sync {
    /// The one name by which a module is known, given any of its short or full names.
    fn resolve(&self, name: &str) -> Option<String>;
    /// Every name that `resolve` knows.
    fn names(&self) -> Vec<String>;
    /// The modules that say that they are in a `module_defaults` group.
    fn group(&self, group: &str) -> Vec<String>;
    /// What a module makes of text that a task gives in the place of its arguments.
    fn text_form(&self, _name: &str) -> TextForm {
        TextForm::Pairs
    }
    /// Told the folder of each playbook and role before its tasks are read, for its `library`.
    fn visit(&self, _folder: &Path) -> Result<()> {
        Ok(())
    }
    /// Told, before that, the folder of a playbook that the user named, for its lock.
    fn visit_project(&self, _folder: &Path) -> Result<()> {
        Ok(())
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TextForm {
    /// Only `key=value`. A template there is a map of arguments.
    Pairs,
    /// Other words too, which are one argument.
    Free,
    /// A command line, of which only a few options are taken out.
    CommandLine,
}

/// The variables that exist before any host does. Imports, role names and tags may use them.
#[derive(Clone, Debug, Default)]
pub struct LoadOptions {
    pub extra_vars: Map,
    /// Such as `groups` and `ansible_check_mode`. The loader adds those of playbooks and roles.
    pub magic_vars: Map,
}

/// Everything that is wrong with what was loaded. `Display` gives the full reports.
#[derive(Clone, Debug)]
pub struct LoadError {
    /// Never empty.
    pub faults: Vec<Diagnostic>,
    /// What Ansible exits with for the first of them.
    pub exit_code: u8,
}

impl fmt::Display for LoadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.faults.iter().map(|fault| fault.render(false)).collect::<Vec<_>>().join("\n\n"))
    }
}

impl std::error::Error for LoadError {}

/// What a dynamic include names. Hosts whose targets and loop variables are equal go on together.
/// `Display` gives what Ansible prints after `included: `.
#[derive(Clone, Debug, PartialEq)]
pub struct IncludeTarget(Target);

#[derive(Clone, Debug, PartialEq)]
enum Target {
    File(PathBuf),
    Role(Box<RoleRequest>),
}

impl fmt::Display for IncludeTarget {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Target::File(path) => path.display().fmt(f),
            Target::Role(request) => request.name.fmt(f),
        }
    }
}

/// What a dynamic include adds to its play.
#[derive(Debug, Default)]
pub struct Included {
    pub steps: Vec<Step>,
    /// To go after the play's handlers.
    pub handlers: Vec<Arc<Task>>,
    /// To go after the play's roles.
    pub roles: Vec<Arc<Role>>,
}

/// What could be read of a playbook that may have faults. It is for looking at, never for running.
pub struct Salvaged {
    pub playbook: Option<Playbook>,
    pub faults: Vec<Diagnostic>,
    /// Tasks, handlers or roles may be missing from it.
    pub has_gaps: bool,
}

/// One for a run. Warnings go to the template engine's sink.
#[derive(Clone)]
pub struct Loader {
    pub(super) engine: Arc<Engine>,
    pub(super) settings: Arc<Settings>,
    pub(super) modules: Arc<dyn Modules>,
    pub(super) options: LoadOptions,
    parsed: Arc<Mutex<HashMap<PathBuf, Node>>>,
    role_keys: Arc<Mutex<Map>>,
    pub(super) task_count: Arc<std::sync::atomic::AtomicU64>,
}

impl Loader {
    pub fn new(engine: Arc<Engine>, settings: Arc<Settings>, modules: Arc<dyn Modules>, options: LoadOptions) -> Self {
        Self {
            engine,
            settings,
            modules,
            options,
            parsed: Arc::default(),
            role_keys: Arc::default(),
            task_count: Arc::default(),
        }
    }

    /// The same loader, reading and rendering through a task's or a trial's engine.
    #[must_use]
    pub fn using(&self, engine: &Arc<Engine>) -> Self {
        Self { engine: engine.clone(), ..self.clone() }
    }

    pub fn engine(&self) -> &Arc<Engine> {
        &self.engine
    }

    /// Loads a playbook by its path, or by its name in a collection.
    pub fn load(&self, playbook: &str) -> Result<Playbook, LoadError> {
        let mut reader = Reader::new(self);
        let playbook = reader.top_playbook(playbook);
        reader.finish(playbook)
    }

    /// As [`Loader::load`], but goes on to give whatever could be read.
    pub fn salvage(&self, playbook: &str) -> Salvaged {
        let mut reader = Reader::new(self);
        let playbook = reader.top_playbook(playbook);
        reader.salvage(playbook)
    }

    /// Those of a play's `vars_files` that can be named and read without a host, as one map.
    /// Beside it are the faults of those that are malformed.
    pub fn file_variables(&self, play: &Play) -> (Map, Vec<Diagnostic>) {
        Reader::new(self).read_vars_files(&play.scope.play, &play.scope)
    }

    /// Loads plays that come from no file, as if they were in the playbook `path`.
    pub fn load_plays(&self, plays: &Node, path: &Path) -> Result<Playbook, LoadError> {
        let mut reader = Reader::new(self);
        let playbook = reader.given_playbook(plays, path);
        reader.finish(playbook)
    }

    /// Renders a keyword of a play ahead of the run, with the variables that need no host.
    pub fn render(&self, play: &Play, setting: &Setting) -> Result<Value> {
        Reader::new(self).render(&setting.value, &setting.span, &play.scope)
    }

    /// The resolved name of a module, for a task with these [`super::Keywords::collections`].
    pub fn resolve_module(&self, name: &str, collections: &[String]) -> Option<String> {
        let searched = collections.iter().filter(|_| !name.contains('.'));
        let mut in_collections = searched.filter_map(|collection| self.resolve_name(&format!("{collection}.{name}")));
        in_collections.next().or_else(|| self.resolve_name(name))
    }

    /// A Python module counts only where no component has the name.
    pub(super) fn resolve_name(&self, name: &str) -> Option<String> {
        let component = |name: &str| self.modules.resolve(name);
        component(name).or_else(|| Bridge::of(&self.engine)?.resolve_module(name, component))
    }

    pub(super) fn visit(&self, folder: &Path) -> Result<()> {
        Bridge::of(&self.engine).inspect(|python| python.visit(folder));
        self.modules.visit(folder)
    }

    /// Finds what a dynamic include names, given its arguments as rendered for one host and item.
    /// A missing file or role is reported by [`Loader::include`], as late as Ansible reports it.
    pub fn locate(&self, task: &Task, arguments: &Map) -> Result<IncludeTarget, LoadError> {
        let mut reader = Reader::new(self);
        let target = include_of(task).and_then(|include| match include.is_role {
            true => RoleRequest::read(arguments, &task.action).map(|request| Target::Role(Box::new(request))),
            false => reader.task_file(arguments, &task.action, &include.scope, false).map(Target::File),
        });
        let target = reader.check(target).map(IncludeTarget);
        reader.finish(target)
    }

    /// Loads a dynamic include. `loop_vars` are the item, its index and the like.
    pub fn include(&self, task: &Task, target: &IncludeTarget, loop_vars: &Map) -> Result<Included, LoadError> {
        let mut reader = Reader::new(self);
        let steps = reader.check(include_of(task)).map(|include| {
            let scope = reader.included_scope(include, loop_vars);
            match &target.0 {
                Target::File(path) => reader.included_tasks(path, &task.action.span, &scope, false),
                Target::Role(request) => {
                    let mut vars = include.own_vars.clone();
                    vars.extend(loop_vars.clone());
                    reader.requested_role(request, &task.action.span, &task.keywords.collections, vars, &scope, false)
                }
            }
        });
        let (handlers, roles) = reader.take_additions();
        reader.finish(steps.map(|steps| Included { steps, handlers, roles }))
    }

    /// A YAML file of the project. It is read each time, because a play may write a file and then
    /// include it, but parsed only when it has changed.
    pub(super) fn parse(&self, path: &Path) -> Result<Node> {
        let parsed = || self.parsed.lock().unwrap_or_else(PoisonError::into_inner);
        let source = self.engine.read_source(path)?;
        if let Some(known) = parsed().get(path).filter(|known| known.span.source().text() == source.text()) {
            return Ok(known.clone());
        }
        let node = self.settings.parse_yaml(&self.engine, &source)?;
        parsed().insert(path.to_owned(), node.clone());
        Ok(node)
    }

    pub(super) fn role_key(&self, identity: Value) -> RoleKey {
        let mut keys = self.role_keys.lock().unwrap_or_else(PoisonError::into_inner);
        RoleKey(keys.make_mut().insert_full(identity, Value::None).0)
    }
}

fn include_of(task: &Task) -> Result<&Include> {
    match &task.action.kind {
        ActionKind::Include(include) => Ok(include),
        _ => Err(Diagnostic::new(format!("`{}` includes nothing", task.action.written)).at(&task.action.span)),
    }
}
