//! `playbox galaxy`: listing, starting and building roles and collections, with the flags of `ansible-galaxy`.

use std::path::PathBuf;

use playbox::packages::{Installed, Start};
use playbox::value::{Diagnostic, Error, Map, Value};
use playbox::{Result, Setup};

use crate::output::{self, Printer};
use crate::terminal::Terminal;

#[derive(clap::Subcommand)]
pub enum Kind {
    /// List or start roles. `playbox install` installs them
    #[command(subcommand)]
    Role(RoleAction),
    /// List, start or build collections. `playbox install` installs them
    #[command(subcommand)]
    Collection(CollectionAction),
}

#[derive(clap::Subcommand)]
pub enum RoleAction {
    /// Show the installed roles and their versions
    List {
        /// Show only this one
        name: Option<String>,
        /// More folders to look in, separated by colons (repeatable)
        #[arg(short = 'p', long, value_name = "FOLDERS", value_delimiter = ':')]
        roles_path: Vec<PathBuf>,
    },
    /// Make the folders and files of a new role
    Init(Init),
}

#[derive(clap::Subcommand)]
pub enum CollectionAction {
    /// Show the installed collections and their versions
    List {
        /// Show only this one
        name: Option<String>,
        /// More folders to look in, separated by colons (repeatable)
        #[arg(short = 'p', long, value_name = "FOLDERS", value_delimiter = ':')]
        collections_path: Vec<PathBuf>,
        #[arg(long, default_value = "human", value_parser = ["human", "json", "yaml"])]
        format: String,
    },
    /// Make the folders and files of a new collection, NAMESPACE.NAME
    Init(Init),
    /// Pack collections as the archives that Galaxy serves
    Build {
        /// Each has a galaxy.yml
        #[arg(default_value = ".", value_name = "FOLDER")]
        sources: Vec<PathBuf>,
        /// Where to write the archives
        #[arg(long, default_value = ".", value_name = "FOLDER")]
        output_path: PathBuf,
        /// Replace an archive that exists
        #[arg(short, long)]
        force: bool,
    },
}

#[derive(clap::Args)]
pub struct Init {
    #[arg(value_parser = clap::builder::NonEmptyStringValueParser::new())]
    name: String,
    /// The folder to make it in
    #[arg(long, default_value = ".", value_name = "FOLDER")]
    init_path: PathBuf,
    /// Copy this folder, and render its .j2 files
    #[arg(long, aliases = ["role-skeleton", "collection-skeleton"], value_name = "FOLDER")]
    skeleton: Option<PathBuf>,
    /// Variables for that skeleton: key=value pairs, YAML or JSON, or @FILE (repeatable)
    #[arg(short, long, value_name = "VARS")]
    extra_vars: Vec<String>,
    /// Write into a folder that exists. Its other files stay
    #[arg(short, long)]
    force: bool,
    /// Has no effect, since no server is asked
    #[arg(long)]
    offline: bool,
}

pub fn run(kind: Kind, terminal: &Terminal) -> Result<u8> {
    let (setup, printer) = (terminal.setup()?, &terminal.printer);
    match kind {
        Kind::Role(RoleAction::List { name, roles_path }) => list_roles(setup.roles(&roles_path)?, name, printer),
        Kind::Role(RoleAction::Init(init)) => start(setup, init, false, printer)?,
        Kind::Collection(CollectionAction::Init(init)) => start(setup, init, true, printer)?,
        Kind::Collection(CollectionAction::List { name, collections_path, format }) => {
            if let Some(name) = name.as_ref().filter(|name| name.split('.').count() != 2) {
                return Err(Error::new(format!("`{name}` is not the name of a collection, NAMESPACE.NAME")).into());
            }
            let found = setup.collections(&collections_path, name.as_deref())?;
            list_collections(found.into_iter().collect(), &format, printer)?;
        }
        Kind::Collection(CollectionAction::Build { sources, output_path, force }) => {
            for source in sources {
                let (name, archive) = setup.build_collection(&source, &output_path, force)?;
                // Scripts take the archive's path from this line.
                printer.print(&format!("Created collection for {name} at {}", archive.display()));
            }
        }
    }
    Ok(0)
}

fn list_roles(mut found: Vec<(PathBuf, Vec<Installed>)>, only: Option<String>, printer: &Printer) {
    if let Some(name) = only {
        found.iter_mut().for_each(|(_, roles)| roles.retain(|role| role.name == name));
        found = Vec::from_iter(found.into_iter().find(|(_, roles)| !roles.is_empty()));
        if found.is_empty() {
            printer.report(&Diagnostic::warning(format!("the role {name} was not found")));
        }
    }
    for (folder, roles) in found {
        printer.print(&format!("# {}", folder.display()));
        for Installed { name, version } in roles {
            let version = version.filter(|version| !version.is_empty());
            printer.print(&format!("- {name}, {}", version.as_deref().unwrap_or("(unknown version)")));
        }
    }
}

fn list_collections(found: Vec<(PathBuf, Vec<Installed>)>, format: &str, printer: &Printer) -> Result<()> {
    let by_folder = || {
        let entry = |it: &Installed| (it.name.clone(), Map::from([("version", version(it))]));
        let folders = found.iter().map(|(root, all)| (root.as_path(), all.iter().map(entry).collect::<Map>()));
        Value::Map(folders.collect())
    };
    match format {
        "json" => printer.print(&output::json(&by_folder(), None)),
        "yaml" => printer.print(&output::yaml(&by_folder())?),
        _ => found.iter().for_each(|(root, all)| printer.print(&format!("\n# {}\n{}", root.display(), table(all)))),
    }
    Ok(())
}

fn version(collection: &Installed) -> &str {
    collection.version.as_deref().unwrap_or("*")
}

fn table(collections: &[Installed]) -> String {
    let mut rows = vec![["Collection", "Version"]];
    rows.extend(collections.iter().map(|collection| [&collection.name, version(collection)]));
    let [left, right] = [0, 1].map(|column| rows.iter().map(|row| row[column].len()).max().unwrap_or_default());
    let rules = ["-".repeat(left), "-".repeat(right)];
    rows.insert(1, [&rules[0], &rules[1]]);
    rows.iter().map(|[name, version]| format!("{name:<left$} {version:<right$}\n")).collect()
}

fn start(mut setup: Setup, init: Init, is_collection: bool, printer: &Printer) -> Result<()> {
    let settings = setup.settings().clone();
    let (kind, configured, ignored) = match is_collection {
        true => ("collection", settings.collection_skeleton, settings.collection_skeleton_ignore),
        false => ("role", settings.role_skeleton, settings.role_skeleton_ignore),
    };
    let Init { name, init_path: parent, skeleton, extra_vars, force, .. } = init;
    let (done, skeleton) = (format!("Made the {kind} {name}"), skeleton.or(configured));
    if skeleton.is_none() && !extra_vars.is_empty() {
        printer.report(&Diagnostic::warning("--extra-vars has no effect without a skeleton of your own"));
    }
    setup.start(Start { name, is_collection, parent, skeleton, ignored, variables: Map::new(), force }, &extra_vars)?;
    printer.print(&done);
    Ok(())
}
