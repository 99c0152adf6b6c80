//! `playbox policy`: help with writing one.

use std::fs::File;
use std::io::BufReader;
use std::path::PathBuf;

use playbox_value::Error;

use crate::failure::Result;
use crate::output::console;
use crate::project::current_folder;

#[derive(clap::Subcommand)]
pub enum Action {
    /// Print the narrowest policy that allows what an audit log records
    Suggest {
        /// What --audit wrote, in a run from the current folder
        log: PathBuf,
    },
}

pub fn run(Action::Suggest { log }: Action) -> Result<u8> {
    let file = File::open(&log).map_err(|error| Error::io("cannot read", log.display(), &error))?;
    let draft = playbox_policy::suggest(BufReader::new(file), &current_folder()?);
    console().print(&draft.map_err(|error| Error::new(format!("{}: {error:#}", log.display())))?);
    Ok(0)
}
