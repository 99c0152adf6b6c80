//! `playbox module`: writing, building, testing, sharing and installing components.

mod build;
mod fixtures;
mod kit;
mod locking;
mod test;
mod toolchain;
mod types;

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use playbox_sandbox::manifest::Manifest;
use playbox_sandbox::{Limits, Package, Sandbox};
use playbox_template::controller::Controller;
use playbox_value::{Error, Result};

use crate::components::Components;
use crate::output::console;
use crate::project::Setup;
use crate::{execution, failure};
use kit::Language;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Make a folder with a small working module, its manifest and a test
    New {
        /// The folder, whose last part names the module
        name: PathBuf,
        #[arg(long, value_enum)]
        lang: Language,
    },
    /// Compile a folder with its language's toolchain, and write FOLDER/NAME.wasm
    Build {
        #[arg(default_value = ".")]
        folder: PathBuf,
        /// Compile nothing, and embed the manifest in this component or core module
        #[arg(long, value_name = "FILE")]
        component: Option<PathBuf>,
    },
    /// Write the SDK and the arguments' types into FOLDER/.playbox, for editors. `build` does so too
    Sdk {
        #[arg(default_value = ".")]
        folder: PathBuf,
    },
    /// Run the cases in FOLDER/tests, each as check, apply, and apply again
    Test(Box<test::Arguments>),
    /// Print the interface, for writing a module in any other language
    Wit,
    /// Record a component's digest and grant in playbox.lock
    Add(locking::Add),
    /// List the components in playbox.lock
    List,
    /// Show what a component provides and asks for, without running it
    Inspect {
        /// A name in playbox.lock, a file, an HTTPS URL or an OCI reference
        source: String,
    },
    /// Take a component out of playbox.lock
    Remove { name: String },
    /// Download and compile all that playbox.lock names, so that runs need no network
    Fetch,
    /// Upload a component to an OCI registry
    Push {
        /// A component, or the folder that it was built in
        file: PathBuf,
        /// Such as ghcr.io/acme/motd:1.0
        reference: String,
    },
}

pub fn run(arguments: Arguments) -> failure::Result<u8> {
    let workshop = || Workshop::new(&[]);
    match arguments.command {
        Command::Test(arguments) => return test::run(*arguments),
        Command::New { name, lang } => kit::scaffold(&name, lang)?,
        Command::Build { folder, component } => build::run(&workshop()?, &folder, component.as_deref())?,
        Command::Sdk { folder } => build::prepare(&Folder::open(&folder)?).map(drop)?,
        Command::Wit => console().print(kit::interface().trim_end()),
        Command::Add(arguments) => locking::add(&workshop()?, &arguments)?,
        Command::List => locking::list(&workshop()?)?,
        Command::Inspect { source } => locking::inspect(&workshop()?, &source)?,
        Command::Remove { name } => locking::remove(&workshop()?, &name)?,
        Command::Fetch => locking::fetch(&workshop()?)?,
        Command::Push { file, reference } => locking::push(&workshop()?, &file, &reference)?,
    }
    Ok(0)
}

/// What the commands that run no play work with.
pub struct Workshop {
    controller: Arc<dyn Controller>,
    pub sandbox: Sandbox,
    pub components: Components,
}

impl Workshop {
    pub fn new(libraries: &[PathBuf]) -> failure::Result<Self> {
        let Setup { controller, configuration, .. } = Setup::new()?;
        let sandbox = execution::sandbox(&*controller, Limits::default());
        let libraries = [libraries, &configuration.settings.library].concat();
        Ok(Self { components: Components::new(sandbox.clone(), controller.clone(), libraries), controller, sandbox })
    }

    fn compile(&self, package: &Package) -> Result<()> {
        self.sandbox.compile(package).map_err(|stop| Error::new(stop.to_string()))
    }
}

/// A module's source folder.
struct Folder {
    path: PathBuf,
    text: String,
    manifest: Manifest,
    /// Where its component is written.
    output: PathBuf,
}

impl Folder {
    fn open(path: &Path) -> Result<Self> {
        let file = path.join("module.yml");
        let text = fs::read_to_string(&file).map_err(|error| Error::io("cannot read", file.display(), &error))?;
        let wrong = |problem: &dyn std::fmt::Display| Error::new(format!("{}: {problem}", file.display()));
        let manifest = Manifest::parse(&text).map_err(|error| wrong(&error))?;
        let name = manifest.name().ok_or_else(|| wrong(&"it lists no module, filter or test"))?;
        Ok(Self { output: path.join(format!("{name}.wasm")), path: path.to_owned(), text, manifest })
    }
}

/// Leaves a file that is already right alone, so that a toolchain does not build it again.
pub fn write(path: &Path, content: impl AsRef<[u8]>) -> Result<()> {
    if fs::read(path).is_ok_and(|existing| existing == content.as_ref()) {
        return Ok(());
    }
    let written = path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(path, content));
    written.map_err(|error| Error::io("cannot write", path.display(), &error))
}
