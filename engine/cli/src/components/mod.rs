//! Third parties' components: finding them in `playbox.lock` and in `library` folders, as playbooks load.

mod docker;
pub mod lockfile;
mod oci;
pub mod source;

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use playbox_project::playbook::Modules;
use playbox_runner::{Action, KnownModules};
use playbox_sandbox::{Function, Grants, Kind, Package, Sandbox};
use playbox_template::controller::Controller;
use playbox_template::{Filter, Plugins, Test};
use playbox_value::{Error, Result};

use crate::project::current_folder;
use lockfile::LockFile;

/// What the loader reads by itself, without asking for a module.
const STRUCTURAL: [&str; 7] =
    ["import_playbook", "import_role", "import_tasks", "include", "include_role", "include_tasks", "meta"];

pub struct Components {
    known: KnownModules,
    controller: Arc<dyn Controller>,
    /// The `library` setting.
    libraries: Vec<PathBuf>,
    /// The locks and libraries that have been read. Held while reading, as hosts include roles at once.
    read: Mutex<HashSet<PathBuf>>,
}

impl Components {
    pub fn new(sandbox: Sandbox, controller: Arc<dyn Controller>, libraries: Vec<PathBuf>) -> Self {
        Self { known: KnownModules(sandbox), controller, libraries, read: Mutex::default() }
    }

    pub fn add(&self, package: Package, origin: &str, grants: Option<&Grants>) -> Result<()> {
        let library = playbox_project::library(Arc::default());
        let is_taken = |kind, name: &str| match kind {
            Kind::Module => is_reserved(name),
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
            let file = LockFile::open(self.controller.clone(), folder)?;
            let mut entries = file.lock.components.iter();
            entries.try_for_each(|(name, locked)| self.add(file.package(name)?, &locked.source, Some(&locked.grants)))
        })
    }

    /// A library holds components, and the folders in which they were built.
    fn read_library(&self, library: &Path) -> Result<()> {
        self.once(library, || {
            let list = |folder: &Path| self.controller.list(folder).unwrap_or_default();
            let is_source = |path: &Path| self.controller.is_file(&path.join("module.yml"));
            let paths =
                list(library).into_iter().flat_map(|path| if is_source(&path) { list(&path) } else { vec![path] });
            paths
                .filter(|path| path.extension().is_some_and(|end| end == "wasm"))
                .try_for_each(|path| self.add(read_package(&*self.controller, &path)?, &path.to_string_lossy(), None))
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

/// Whether the engine itself answers to a module's name.
pub fn is_reserved(name: &str) -> bool {
    Action::named(name).is_some() || STRUCTURAL.contains(&name)
}

pub fn read_package(controller: &dyn Controller, path: &Path) -> Result<Package> {
    package(controller.read(path).map_err(|error| Error::io("cannot read", path.display(), &error))?, path.display())
}

pub fn package(wasm: Vec<u8>, origin: impl std::fmt::Display) -> Result<Package> {
    Package::read(wasm).map_err(|error| Error::new(format!("cannot use {origin}: {error}")))
}

/// The components' filters and tests. The template engine is made before the sandbox that has them.
#[derive(Default)]
pub struct Extensions(pub OnceLock<Sandbox>);

impl Plugins for Extensions {
    fn filter(&self, name: &str) -> Option<Filter> {
        let function = Function::find(self.0.get()?, Kind::Filter, name)?;
        let is_volatile = function.is_volatile();
        Some(Filter::new(move |_, input, args| function.filter(input, args)).volatile_if(is_volatile))
    }

    fn test(&self, name: &str) -> Option<Test> {
        let function = Function::find(self.0.get()?, Kind::Test, name)?;
        let is_volatile = function.is_volatile();
        Some(Test::new(move |_, input, args| function.test(input, args)).volatile_if(is_volatile))
    }
}
