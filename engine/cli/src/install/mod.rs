//! `playbox install`: fetches roles and collections, and puts them where Ansible would.

mod archive;
mod collections;
mod galaxy;
mod git;
mod requirements;
mod retry;
mod roles;
mod tree;
mod version;

use std::path::{Path, PathBuf};

use playbox_project::config::Settings;
use playbox_template::controller::Controller;
use playbox_value::{Diagnostic, Error, Source};

use crate::failure::{BAD_OPTIONS, Failure, Result};
use crate::output::console;
use crate::project::Setup;
use galaxy::Galaxy;
use requirements::Requirements;

#[derive(clap::Args)]
pub struct Arguments {
    /// Galaxy names, git repositories, archives or folders. They are roles unless --type says otherwise
    #[arg(value_name = "NAME", required_unless_present = "requirements", conflicts_with = "requirements")]
    names: Vec<String>,
    /// Install what this file lists
    #[arg(short, long = "requirements-file", alias = "role-file", value_name = "FILE")]
    requirements: Option<PathBuf>,
    /// Install only roles, or only collections
    #[arg(short = 't', long = "type", value_name = "TYPE")]
    only: Option<Kind>,
    /// Install here instead of in the first folder of roles_path or collections_path
    #[arg(short, long, aliases = ["roles-path", "collections-path"], value_name = "FOLDER")]
    path: Option<PathBuf>,
    /// Replace what is named, even if it is installed
    #[arg(short, long)]
    force: bool,
    /// Replace its dependencies too
    #[arg(long, conflicts_with = "no_deps")]
    force_with_deps: bool,
    /// Leave dependencies out
    #[arg(short, long)]
    no_deps: bool,
    /// Take the newest collections that fit, even where older ones are installed
    #[arg(short = 'U', long)]
    upgrade: bool,
    /// Consider pre-releases of collections
    #[arg(long)]
    pre: bool,
    /// The Galaxy server: an address, or a name from server_list
    #[arg(short, long)]
    server: Option<String>,
    /// The API token for that server
    #[arg(long, alias = "api-key")]
    token: Option<String>,
    /// Do not check servers' TLS certificates
    #[arg(short = 'c', long)]
    ignore_certs: bool,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Kind {
    Role,
    Collection,
}

/// What installing roles and installing collections both work with.
struct Job<'a> {
    arguments: &'a Arguments,
    settings: &'a Settings,
    controller: &'a dyn Controller,
    galaxy: Galaxy,
}

impl Job<'_> {
    fn is_forced(&self, is_dependency: bool) -> bool {
        self.arguments.force_with_deps || (self.arguments.force && !is_dependency)
    }

    /// Where to look for what is installed. New things go in the first.
    fn folders(&self, configured: &[PathBuf]) -> playbox_value::Result<Vec<PathBuf>> {
        let folders = self.arguments.path.as_ref().map_or(configured, std::slice::from_ref);
        if folders.is_empty() {
            return Err(Error::new("there is no folder to install in").with_hint("name one with -p"));
        }
        folders.iter().map(|folder| std::path::absolute(folder).map_err(failed("cannot find", folder))).collect()
    }
}

pub fn run(arguments: Arguments) -> Result<u8> {
    let Setup { controller, configuration, .. } = Setup::new()?;
    let of_signatures = configuration.unsupported.iter().find(|setting| setting.name.to_lowercase().contains("gpg"));
    if let Some(setting) = of_signatures {
        return Err(Failure { diagnostics: vec![setting.error.clone()], code: BAD_OPTIONS });
    }
    let mut wanted = match &arguments.requirements {
        Some(file) => Requirements::read(&*controller, file)?,
        None => Requirements::named(&*controller, &arguments.names, arguments.only == Some(Kind::Collection))?,
    };
    match arguments.only {
        Some(Kind::Role) => wanted.collections.clear(),
        Some(Kind::Collection) => wanted.roles.clear(),
        None if arguments.path.is_some() && !std::mem::take(&mut wanted.collections).is_empty() => warn(
            Diagnostic::new("with -p, only the roles are installed")
                .with_hint("run again with `--type collection` for the collections"),
        ),
        None => {}
    }

    let galaxy = Galaxy::new(&*controller, &configuration, &arguments)?;
    let job = Job { arguments: &arguments, settings: &configuration.settings, controller: &*controller, galaxy };
    if wanted.roles.is_empty() && wanted.collections.is_empty() {
        say("There is nothing to install.");
    }
    roles::install(&job, wanted.roles)?;
    collections::install(&job, wanted.collections)?;
    Ok(0)
}

fn say(text: &str) {
    let mut console = console();
    console.print(&crate::output::masking::mask_written(text));
    console.flush();
}

fn warn(warning: Diagnostic) {
    console().report(&warning.with_severity(playbox_value::Severity::Warning));
}

/// For `map_err`, as in `failed("cannot read", path)`.
fn failed<'a>(action: &'a str, path: &'a Path) -> impl Fn(std::io::Error) -> Error + 'a {
    move |error| Error::io(action, path.display(), &error)
}

/// Nothing that is installed is ever rendered here, so its strings need no trust.
fn read_yaml(controller: &dyn Controller, path: &Path) -> playbox_value::Result<playbox_value::yaml::Node> {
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
