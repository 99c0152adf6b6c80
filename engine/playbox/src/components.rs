//! Third parties' components: finding them in `playbox.lock` and in `library` folders, as playbooks load.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use playbox_packages::{LockFile, Outside, read_package};
use playbox_project::playbook::{Modules, TextForm};
use playbox_runner::{Action, KnownModules};
use playbox_sandbox::{Function, Grants, Kind, Package, Sandbox};
use playbox_template::{Filter, Plugins, Test};
use playbox_value::{Error, Result};

use crate::surroundings::current_folder;

/// What the loader reads by itself, without asking for a module.
const STRUCTURAL: [&str; 7] =
    ["import_playbook", "import_role", "import_tasks", "include", "include_role", "include_tasks", "meta"];

pub struct Components {
    known: KnownModules,
    outside: Outside,
    /// The `library` setting.
    libraries: Vec<PathBuf>,
    /// The locks and libraries that have been read. Held while reading, as hosts include roles at once.
    read: Mutex<HashSet<PathBuf>>,
}

impl Components {
    pub fn new(sandbox: Sandbox, outside: Outside, libraries: Vec<PathBuf>) -> Self {
        Self { known: KnownModules(sandbox), outside, libraries, read: Mutex::default() }
    }

    pub fn add(&self, package: Package, origin: &str, grants: Option<&Grants>) -> Result<()> {
        let library = playbox_project::library(Arc::default());
        let is_taken = |kind, name: &str| match kind {
            Kind::Module => is_action(name),
            Kind::Filter => library.has(playbox_template::Kind::Filter, name),
            Kind::Test => library.has(playbox_template::Kind::Test, name),
        };
        self.known.0.catalogue().add(package, origin.to_owned(), grants, is_taken).map_err(|clash| {
            Error::new(format!("cannot use {origin}: {clash}"))
                .with_hint("rename or remove one: neither may hide the other")
        })
    }

    pub fn skip_lock(&self, folder: &Path) -> Result<()> {
        self.once(&folder.join(playbox_sandbox::LOCK_FILE), || Ok(()))
    }

    fn once(&self, path: &Path, read: impl FnOnce() -> Result<()>) -> Result<()> {
        let mut done = self.read.lock().unwrap_or_else(PoisonError::into_inner);
        if !done.contains(path) {
            read()?;
            done.insert(path.to_owned());
        }
        Ok(())
    }

    fn read_lock(&self, folder: &Path) -> Result<()> {
        self.once(&folder.join(playbox_sandbox::LOCK_FILE), || {
            let file = LockFile::open(&self.outside, folder)?;
            let mut entries = file.lock.components.iter();
            entries.try_for_each(|(name, locked)| self.add(file.package(name)?, &locked.source, Some(&locked.grants)))
        })
    }

    /// A library holds components, and the folders in which they were built.
    fn read_library(&self, library: &Path) -> Result<()> {
        self.once(library, || {
            let list = |folder: &Path| self.outside.controller.list(folder).unwrap_or_default();
            let is_source = |path: &Path| self.outside.controller.is_file(&path.join("module.yml"));
            let paths =
                list(library).into_iter().flat_map(|path| if is_source(&path) { list(&path) } else { vec![path] });
            paths.filter(|path| path.extension().is_some_and(|end| end == "wasm")).try_for_each(|path| {
                self.add(read_package(&*self.outside.controller, &path)?, &path.to_string_lossy(), None)
            })
        })
    }
}

impl Modules for Components {
    fn resolve(&self, name: &str) -> Option<String> {
        self.known.resolve(name)
    }

    fn names(&self) -> Vec<String> {
        self.known.names()
    }

    fn group(&self, group: &str) -> Vec<String> {
        self.known.group(group)
    }

    fn text_form(&self, name: &str) -> TextForm {
        self.known.text_form(name)
    }

    fn visit(&self, folder: &Path) -> Result<()> {
        self.read_library(&folder.join("library"))
    }

    /// A role's own lock is never read: only the user grants.
    fn visit_project(&self, folder: &Path) -> Result<()> {
        self.read_lock(&current_folder()?)?;
        self.read_lock(folder)?;
        self.libraries.iter().try_for_each(|library| self.read_library(library))
    }
}

/// Whether playbox has a module or an action of this name.
pub fn is_built_in(name: &str) -> bool {
    is_action(name) || playbox_embedded::BUILTINS.iter().any(|builtin| builtin.names.contains(&name))
}

/// Whether the engine itself answers to a module's name.
pub fn is_action(name: &str) -> bool {
    Action::named(name).is_some() || STRUCTURAL.contains(&name)
}

/// The components' filters and tests.
pub struct Extensions(pub Sandbox);

impl Plugins for Extensions {
    fn filter(&self, name: &str) -> Option<Filter> {
        let function = Function::find(&self.0, Kind::Filter, name)?;
        let is_volatile = function.is_volatile();
        Some(Filter::new(move |_, input, args| function.filter(input, args)).volatile_if(is_volatile))
    }

    fn test(&self, name: &str) -> Option<Test> {
        let function = Function::find(&self.0, Kind::Test, name)?;
        let is_volatile = function.is_volatile();
        Some(Test::new(move |_, input, args| function.test(input, args)).volatile_if(is_volatile))
    }
}
