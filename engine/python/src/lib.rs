//! The bridge to Python written for Ansible: where it is, whether it may run, and what runs it.
//!
//! Finding a module or a plugin only reads files, so nothing runs before it is allowed.

mod bundle;
mod callbacks;
mod confined;
mod controller;
mod conversation;
mod digest;
mod examination;
mod exposure;
mod grants;
mod helper;
mod installation;
mod library;
mod module;
mod modules;
mod plugins;
mod sandboxed;
mod search;
mod vars;
mod wire;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use parking_lot::{Mutex, RwLock};
use playbox_context::Context;
use playbox_template::Engine;
use playbox_template::controller::Controller;
use playbox_value::{Denial, Error, ErrorKind, Map, Result};

pub use bundle::{Code, Style};
pub use callbacks::Opening;
pub use confined::{ActionHost, NoSources, Surroundings, Terms};
pub use conversation::{Feed, Plugin};
pub use examination::{Verdict, Way};
use installation::Installation;
pub use installation::{Wheel, Wheels, has_own_ansible};
pub use module::Module;
pub use plugins::named_files;
pub use sandboxed::request_to_run;
pub use vars::Entities;

/// What may run outside the sandbox. The default is nothing.
#[derive(Clone, Default)]
pub struct Permission {
    pub everything: bool,
    /// Names of modules, plugins and collections.
    pub granted: Vec<String>,
    /// What the locks grant to Python in the sandbox, by its name.
    pub grants: Vec<(String, playbox_sandbox::manifest::Needs)>,
    /// Has the last word.
    pub policy: Option<Policy>,
}

/// Given a name, says why a policy refuses it.
pub type Policy = Arc<dyn Fn(&str, &Context) -> Result<(), Denial> + Send + Sync>;

impl Permission {
    fn allows_some(&self) -> bool {
        self.everything || !self.granted.is_empty()
    }

    fn covers(&self, name: &str) -> bool {
        let collection = search::split(name).map(|(collection, _)| collection);
        self.everything || self.granted.iter().any(|grant| grant == name || Some(grant.as_str()) == collection)
    }

    fn admit(&self, kind: &str, name: &str, context: &Context) -> Result<()> {
        let verdict = match self.covers(name) {
            true => self.policy.as_ref().map_or(Ok(()), |policy| policy(name, context)),
            false => Err(Denial(format!(
                "the {kind} `{name}` was written for Ansible and would run outside the sandbox: \
                 allow it with `--allow-python`, or with `python: [{name}]` in playbox.lock"
            ))),
        };
        verdict.map_err(|Denial(refusal)| Error::new(refusal).with_kind(ErrorKind::Denied))
    }
}

/// Where the settings say that each kind of Python is.
#[derive(Clone, Debug, Default)]
pub struct Folders {
    pub library: Vec<PathBuf>,
    pub module_utils: Vec<PathBuf>,
    pub action_plugins: Vec<PathBuf>,
    pub callback_plugins: Vec<PathBuf>,
    pub filter_plugins: Vec<PathBuf>,
    pub test_plugins: Vec<PathBuf>,
    pub lookup_plugins: Vec<PathBuf>,
    pub inventory_plugins: Vec<PathBuf>,
    pub vars_plugins: Vec<PathBuf>,
    pub collections: Vec<PathBuf>,
    pub wheels: Wheels,
}

pub struct Bridge {
    controller: Arc<dyn Controller>,
    configured: Folders,
    permission: Permission,
    installation: OnceLock<Option<Installation>>,
    /// The folders of playbooks and roles, in the order met.
    folders: RwLock<Vec<PathBuf>>,
    /// Each collection's `plugin_routing`.
    routes: Mutex<HashMap<String, Map>>,
    modules: Mutex<HashMap<String, Option<Arc<Module>>>>,
    bundles: Mutex<bundle::Cache>,
    plugins: RwLock<plugins::Index>,
    /// Spares every call of a built-in filter the lock above.
    has_own_plugins: AtomicBool,
    helper: helper::Slot,
    verdicts: Mutex<examination::Cache>,
    surroundings: OnceLock<Surroundings>,
    prepared: Mutex<confined::Cache>,
    cancel: Mutex<playbox_transport::Cancel>,
    library: Arc<playbox_sandbox::python::Library>,
    roots: Mutex<Option<Arc<[library::Root]>>>,
}

impl Bridge {
    pub fn new(controller: Arc<dyn Controller>, configured: Folders, permission: Permission) -> Arc<Self> {
        let bridge = Arc::new_cyclic(|bridge| Self {
            controller,
            configured,
            permission,
            installation: OnceLock::new(),
            folders: RwLock::default(),
            routes: Mutex::default(),
            modules: Mutex::default(),
            bundles: Mutex::default(),
            plugins: RwLock::default(),
            has_own_plugins: AtomicBool::new(false),
            helper: helper::Slot::default(),
            verdicts: Mutex::default(),
            surroundings: OnceLock::new(),
            prepared: Mutex::default(),
            cancel: Mutex::default(),
            library: library::of(bridge.clone()),
            roots: Mutex::default(),
        });
        bridge.index_plugins(None);
        bridge
    }

    /// The bridge that an engine gets its foreign plug-ins from.
    pub fn of(engine: &Engine) -> Option<&Self> {
        (engine.foreign.as_deref()? as &dyn std::any::Any).downcast_ref()
    }

    /// Takes note of a playbook's or a role's folder, for the Python that it may hold.
    pub fn visit(&self, folder: &Path) {
        let folder = std::path::absolute(folder).unwrap_or_else(|_| folder.into());
        let mut folders = self.folders.write();
        if folders.contains(&folder) {
            return;
        }
        folders.push(folder.clone());
        drop(folders);
        self.roots.lock().take();
        self.modules.lock().retain(|_, module| module.is_some());
        self.routes.lock().retain(|_, routes| !routes.is_empty());
        if self.controller.is_dir(&folder.join("module_utils")) {
            *self.bundles.lock() = bundle::Cache::default();
        }
        self.index_plugins(Some(&folder));
    }

    /// What `ansible_playbook_python` is: the interpreter that has Ansible's own libraries.
    pub fn playbook_python(engine: &Engine) -> playbox_value::Value {
        let bridge = Self::of(engine).filter(|bridge| bridge.permission.allows_some());
        let found = bridge.and_then(|bridge| installation::locate(&*bridge.controller));
        found.map_or("/usr/bin/python3".into(), |(_, interpreter)| interpreter.as_path().into())
    }

    fn installation(&self) -> Option<&Installation> {
        let find = || Installation::find(&*self.controller, &self.configured.wheels, self.permission.allows_some());
        self.installation.get_or_init(find).as_ref()
    }

    fn required_installation(&self, name: &str) -> Result<&Installation> {
        installation::complete(self.installation(), name)
    }

    fn has_own_plugins(&self) -> bool {
        self.has_own_plugins.load(Ordering::Acquire)
    }
}
