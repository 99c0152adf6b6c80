//! `--policy` and `--audit`, which every subcommand that reads a project takes.

use std::ffi::OsString;
use std::path::PathBuf;

use playbox::confinement::Confinement;
use playbox::{Result, Surroundings};

use crate::output;

#[derive(clap::Args)]
#[command(next_help_heading = "Untrusted playbooks")]
pub struct ConfinementFlags {
    /// Allow only what this policy allows, and have the kernel enforce it (repeatable: all of them hold)
    #[arg(long, value_name = "FILE")]
    policy: Vec<PathBuf>,
    /// Add a line of JSON to this file for each effect and each denial
    #[arg(long, value_name = "FILE")]
    audit: Option<PathBuf>,
}

impl ConfinementFlags {
    /// If a policy holds, runs the command as a job, and gives its exit code.
    pub fn confine(&self, surroundings: &mut Surroundings, arguments: &[OsString]) -> Result<Option<u8>> {
        let colour = output::takes_colour(|name| std::env::var(name).ok());
        surroundings.confine(Confinement { policies: &self.policy, audit: self.audit.as_deref(), arguments, colour })
    }
}
