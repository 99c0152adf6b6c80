//! `playbox policy`: help with writing one.

use std::path::PathBuf;

use playbox::Result;

use crate::terminal::Terminal;

#[derive(clap::Subcommand)]
pub enum Action {
    /// Print the narrowest policy that allows what an audit log records
    Suggest {
        /// What --audit wrote, in a run from the current folder
        log: PathBuf,
    },
}

pub fn run(Action::Suggest { log }: Action, terminal: &Terminal) -> Result<u8> {
    terminal.printer.print(&playbox::confinement::suggest(&log)?);
    Ok(0)
}
