//! `playbox module`: writing, building, testing, sharing and installing components.

mod locking;
mod test;

use std::path::PathBuf;

use playbox::Result;
use playbox_devkit::{self as devkit, Folder};

use crate::terminal::Terminal;

#[derive(Clone, Copy, clap::ValueEnum)]
enum Language {
    Rust,
    Python,
    #[value(alias = "javascript")]
    Js,
    C,
}

impl From<Language> for devkit::Language {
    fn from(language: Language) -> Self {
        match language {
            Language::Rust => Self::Rust,
            Language::Python => Self::Python,
            Language::Js => Self::Js,
            Language::C => Self::C,
        }
    }
}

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

pub fn run(arguments: Arguments, terminal: &Terminal) -> Result<u8> {
    let (workshop, printer) = (|| terminal.setup().map(|setup| setup.workshop(&[])), &terminal.printer);
    match arguments.command {
        Command::Test(arguments) => return test::run(*arguments, terminal),
        Command::New { name, lang } => {
            devkit::scaffold(&name, lang.into())?;
            printer.print(&format!(
                "Made {0}. Next:\n  playbox module build {0}\n  playbox module test {0}",
                name.display()
            ));
        }
        Command::Build { folder, component } => {
            let (file, size) = devkit::build(&workshop()?, &folder, component.as_deref())?;
            printer.print(&format!("Built {} ({} kB)", file.display(), size.div_ceil(1000)));
        }
        Command::Sdk { folder } => devkit::prepare(&Folder::open(&folder)?).map(drop)?,
        Command::Wit => printer.print(devkit::interface().trim_end()),
        Command::Add(arguments) => locking::add(&workshop()?, terminal, &arguments)?,
        Command::List => locking::list(&workshop()?, printer)?,
        Command::Inspect { source } => locking::inspect(&workshop()?, printer, &source)?,
        Command::Remove { name } => locking::remove(&workshop()?, printer, &name)?,
        Command::Fetch => locking::fetch(&workshop()?, printer)?,
        Command::Push { file, reference } => locking::push(&workshop()?, printer, &file, &reference)?,
    }
    Ok(0)
}
