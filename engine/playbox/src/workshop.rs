//! Modules apart from any run: listing them, and reading and changing `playbox.lock` in the current folder.

use std::path::PathBuf;

use playbox_packages::{LockFile, Outside, Source};
use playbox_project::playbook::Modules;
use playbox_sandbox::manifest::{Module, Needs};
use playbox_sandbox::{Digest, Grants, Limits, Locked, Package, Sandbox};
use playbox_template::controller::Controller;
use playbox_value::{Error, Result, bail};

use crate::components::Components;
use crate::setup::Setup;
use crate::surroundings::current_folder;

pub struct Workshop {
    outside: Outside,
    sandbox: Sandbox,
    components: Components,
}

/// A component that is about to enter the lock. Nothing is granted until it is recorded.
pub struct Proposal {
    pub package: Package,
    /// If it replaces one, what it asks for beyond that one's grant.
    pub more: Option<Grants>,
    source: Source,
    file: LockFile,
}

impl Setup {
    /// `libraries` are more folders to look for modules in.
    pub fn workshop(&self, libraries: &[PathBuf]) -> Workshop {
        let (sandbox, outside) = (self.sandbox(Limits::default()), self.outside.clone());
        let libraries = [libraries, &self.configuration.settings.library].concat();
        Workshop { components: Components::new(sandbox.clone(), outside.clone(), libraries), outside, sandbox }
    }
}

impl Workshop {
    pub fn controller(&self) -> &dyn Controller {
        &*self.outside.controller
    }

    /// Adds the components of the current folder's lock and libraries to the built-ins.
    pub fn read_project(&self) -> Result<()> {
        let folder = current_folder()?;
        self.components.visit_project(&folder).and_then(|()| self.components.visit(&folder))
    }

    /// What each module's manifest says, by name. The engine's own actions are not among them.
    pub fn modules(&self) -> Vec<Module> {
        let catalogue = self.sandbox.catalogue();
        let all = catalogue.names().filter_map(|name| catalogue.find(&name).filter(|module| module.name() == name));
        let mut all: Vec<Module> = all.map(|module| module.spec().clone()).collect();
        all.sort_by(|left, right| left.name.cmp(&right.name));
        all
    }

    /// The same for the engine's own actions.
    pub fn actions(&self) -> Vec<Module> {
        playbox_runner::Action::NAMED.iter().map(|(_, action)| action.spec().clone()).collect()
    }

    /// The manifest of a module or an action, by any of its names.
    pub fn module(&self, name: &str) -> Result<Module> {
        let action =
            || playbox_runner::Action::named(playbox_project::short_name(name)).map(|action| action.spec().clone());
        let found = self.sandbox.catalogue().find(name).map(|module| module.spec().clone()).or_else(action);
        found.ok_or_else(|| {
            Error::new(format!("playbox has no module named `{name}`")).suggest(name, self.components.names())
        })
    }

    /// Compiles a package into the cache, and checks that it fits the interface. Nothing of it runs.
    pub fn compile(&self, package: &Package) -> Result<()> {
        self.sandbox.compile(package).map_err(|stop| Error::new(stop.to_string()))
    }

    pub fn lock(&self) -> Result<LockFile> {
        LockFile::open(&self.outside, &current_folder()?)
    }

    pub fn obtain(&self, source: &Source) -> Result<Package> {
        playbox_packages::package(source.read(&self.outside, &current_folder()?, None)?, source)
    }

    /// Without `updates`, it may not replace another build of the same name.
    pub fn propose(&self, source: Source, expected: Option<&Digest>, updates: bool) -> Result<Proposal> {
        let (mut file, package) = (self.lock()?, self.obtain(&source)?);
        let (digest, origin) = (package.locked_digest(), source.to_string());
        if let Some(expected) = expected.filter(|expected| **expected != digest) {
            bail!("{origin} has the digest {digest}, not {expected}");
        }
        let before = file.lock.components.remove(&package.name);
        if let Some(before) = before.as_ref().filter(|before| before.digest != digest && !updates) {
            return Err(playbox_packages::changed(&origin, &digest, &before.digest));
        }
        // Another entry that has changed must not stand in the way of updating this one.
        for (other, locked) in &file.lock.components {
            if let Ok(package) = file.package(other) {
                self.components.add(package, &locked.source, None)?;
            }
        }
        self.components.add(package.clone(), &origin, None)?;
        Ok(Proposal { more: before.map(|before| beyond(&package.needs(), &before.grants)), package, source, file })
    }

    /// Grants all that the component asks for.
    pub fn record(&self, Proposal { package, source, mut file, .. }: Proposal) -> Result<()> {
        self.compile(&package)?;
        file.keep(&source, &package)?;
        let locked = Locked { source: source.to_string(), digest: package.locked_digest(), grants: package.needs() };
        file.lock.components.insert(package.name, locked);
        file.save()
    }

    pub fn remove(&self, name: &str) -> Result<()> {
        let mut file = self.lock()?;
        file.entry(name)?;
        file.lock.components.remove(name);
        file.save()
    }

    pub fn push(&self, package: &Package, destination: &Source) -> Result<()> {
        destination.push(&self.outside, package)
    }
}

fn beyond(asked: &Grants, granted: &Grants) -> Grants {
    let nothing = Needs::default();
    let rest =
        asked.iter().map(|(module, needs)| (module.clone(), needs.beyond(granted.get(module).unwrap_or(&nothing))));
    rest.filter(|(_, needs)| *needs != nothing).collect()
}
