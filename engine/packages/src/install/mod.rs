//! Fetches roles and collections, and puts them where Ansible would. Then it fetches the Python that they need.

mod archive;
mod collections;
mod galaxy;
mod git;
mod libraries;
mod listing;
mod requirements;
mod retry;
mod roles;
mod skeleton;
mod tree;
mod version;

use std::path::{Path, PathBuf};

use playbox_context::Context;
use playbox_project::config::{Configuration, Settings};
use playbox_template::controller::Controller;
use playbox_value::{Diagnostic, Error, Result, Severity, Source};

use crate::outside::Outside;
pub use collections::build::build_collection;
use galaxy::Galaxy;
pub use listing::{Installed, installed_collections, installed_roles};
use requirements::Requirements;
pub use skeleton::Start;

/// What to install, and how.
#[derive(Default)]
pub struct Order {
    /// Galaxy names, git repositories, archives or folders. They are roles unless `only` says otherwise.
    pub names: Vec<String>,
    /// Install what this file lists.
    pub requirements: Option<PathBuf>,
    /// Install only roles, only collections, or only Python libraries.
    pub only: Option<Kind>,
    /// Install here instead of in the first folder of roles_path or collections_path.
    pub path: Option<PathBuf>,
    /// Replace what is named, even if it is installed.
    pub force: bool,
    /// Replace its dependencies too.
    pub force_with_deps: bool,
    /// Leave dependencies out.
    pub no_deps: bool,
    /// Take the newest collections that fit, even where older ones are installed.
    pub upgrade: bool,
    /// Consider pre-releases of collections.
    pub pre: bool,
    /// The Galaxy server: an address, or a name from server_list.
    pub server: Option<String>,
    /// The API token for that server.
    pub token: Option<String>,
    /// Do not check servers' TLS certificates.
    pub ignore_certs: bool,
    /// Warn of a role or a collection that cannot be fetched, and go on.
    pub ignore_errors: bool,
    /// Ask no Galaxy server and no index of Python packages.
    pub offline: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Role,
    Collection,
    Python,
}

impl Order {
    fn is_for_python(&self) -> bool {
        self.only == Some(Kind::Python) || self.names.is_empty() && self.requirements.is_none()
    }
}

/// What installing roles and installing collections both work with.
struct Job<'a> {
    order: &'a Order,
    settings: &'a Settings,
    controller: &'a dyn Controller,
    context: &'a Context,
    galaxy: Galaxy,
}

impl Job<'_> {
    fn is_forced(&self, is_dependency: bool) -> bool {
        self.order.force_with_deps || (self.order.force && !is_dependency)
    }

    /// With `ignore_errors`, a failure is a warning.
    fn excuse<T>(&self, outcome: Result<T>) -> Result<Option<T>> {
        match outcome {
            Err(error) if self.order.ignore_errors => {
                self.context.warn(error.with_severity(Severity::Warning));
                Ok(None)
            }
            outcome => outcome.map(Some),
        }
    }

    /// Where to look for what is installed. New things go in the first.
    fn folders(&self, configured: &[PathBuf]) -> Result<Vec<PathBuf>> {
        let folders = self.order.path.as_ref().map_or(configured, std::slice::from_ref);
        if folders.is_empty() {
            return Err(Error::new("there is no folder to install in").with_hint("name one with -p"));
        }
        folders.iter().map(|folder| std::path::absolute(folder).map_err(failed("cannot find", folder))).collect()
    }
}

pub fn install(outside: &Outside, configuration: &Configuration, order: &Order) -> Result<()> {
    let (controller, context) = (&*outside.controller, &outside.context);
    let mut wanted = match &order.requirements {
        Some(_) if order.is_for_python() => {
            return Err(Error::new("a requirements file lists no Python libraries").with_hint("name them instead"));
        }
        None if order.is_for_python() && order.offline => {
            return Err(Error::new("Python libraries cannot be installed with --offline"));
        }
        None if order.is_for_python() && order.only.is_some_and(|kind| kind != Kind::Python) => {
            return Err(Error::new("name what to install, or give a requirements file with -r"));
        }
        None if order.is_for_python() => Requirements::default(),
        Some(file) => Requirements::read(controller, file)?,
        None => Requirements::named(controller, &order.names, order.only == Some(Kind::Collection))?,
    };
    match order.only {
        Some(Kind::Role) => wanted.collections.clear(),
        Some(Kind::Collection) => wanted.roles.clear(),
        None if order.path.is_some() && !std::mem::take(&mut wanted.collections).is_empty() => context.warn(
            Diagnostic::new("with -p, only the roles are installed")
                .with_hint("run again with `--type collection` for the collections"),
        ),
        None | Some(Kind::Python) => {}
    }

    let galaxy = Galaxy::new(outside, configuration, order)?;
    let job = Job { order, settings: &configuration.settings, controller, context, galaxy };
    if order.is_for_python() {
        return libraries::install(&job, outside);
    }
    if wanted.roles.is_empty() && wanted.collections.is_empty() {
        context.say("There is nothing to install.");
    }
    let roles = roles::install(&job, wanted.roles)?;
    let users = libraries::Users { roles, collections: collections::install(&job, wanted.collections)? };
    if order.no_deps || order.offline { Ok(()) } else { libraries::install_for(&job, outside, &users) }
}

/// For `map_err`, as in `failed("cannot read", path)`.
fn failed<'a>(action: &'a str, path: &'a Path) -> impl Fn(std::io::Error) -> Error + 'a {
    move |error| Error::io(action, path.display(), &error)
}

/// Nothing that is installed is ever rendered here, so its strings need no trust.
fn read_yaml(controller: &dyn Controller, path: &Path) -> Result<playbox_value::yaml::Node> {
    use playbox_value::yaml::{Trust, parse};
    let content = controller.read(path).map_err(failed("cannot read", path))?;
    parse(&Source::from_bytes(path, content, false)?, Trust::Untrusted, &mut Vec::new())
}

/// An address without the user and password that it may hold.
fn without_credentials(address: &str) -> String {
    let Some((scheme, rest)) = address.split_once("://") else { return address.to_owned() };
    let authority = rest.split('/').next().unwrap_or(rest);
    format!("{scheme}://{}", &rest[authority.rfind('@').map_or(0, |at| at + 1)..])
}
