//! `--policy` and `--audit`, which every subcommand that reads a project takes.

use std::ffi::OsString;
use std::path::PathBuf;

use playbox_policy::{Policy, Services};
use playbox_sandbox::{Catalogue, Limits, Sandbox};
use playbox_template::controller::{Controller, Unrestricted};
use playbox_value::vault::{self, Keyring, Secret};
use playbox_value::{Diagnostic, Error};

use crate::failure::{Failure, Result};
use crate::output::{self, console};
use crate::{execution, secrets};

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

/// Says whether this process is a job, in which case it is confined from now on.
pub fn join_if_job() -> Result<bool> {
    if playbox_policy::is_job() {
        // What is attached to the binary is mapped now, since the job may not open that file.
        playbox_embedded::agents();
    }
    playbox_policy::join_if_job(output::mask).map_err(refusal)
}

impl ConfinementFlags {
    /// If a policy holds, runs the command as a job, and gives its exit code.
    pub fn supervise(&self, arguments: &[OsString]) -> Result<Option<u8>> {
        let Some(policy) = Policy::load(&self.policy).map_err(refusal)? else {
            let audited = self.audit.as_ref().map_or(Ok(()), |path| playbox_policy::audit_to(path, output::mask));
            return audited.map(|()| None).map_err(refusal);
        };
        for name in policy.hidden_variables().filter(|name| name.starts_with("ANSIBLE_")) {
            console().report(&Diagnostic::warning(format!(
                "{name} has no effect, since the policy's `environment` hides it"
            )));
        }
        let operator = Unrestricted::default();
        let cache = execution::cache_folder(&operator);
        let services = Services {
            arguments,
            audit: self.audit.as_deref(),
            keyring: keyring(&operator, &policy)?,
            compile: compiler(cache.clone()),
            cache,
            colour: output::takes_colour(&operator),
        };
        playbox_policy::supervise(policy, services).map(Some).map_err(refusal)
    }
}

fn keyring(operator: &dyn Controller, policy: &Policy) -> Result<Keyring> {
    // A password script must not pick up the project's files, as `python -m` would.
    std::env::set_current_dir("/").map_err(|error| Error::io("cannot enter", "/", &error))?;
    let mut passwords = Vec::new();
    for identity in policy.vault_sources() {
        let (id, source) = secrets::split_identity(&identity, vault::DEFAULT_ID);
        passwords.push(Secret::new(id, secrets::vault_password(operator, id, source, &passwords)?));
    }
    Ok(Keyring::new(passwords))
}

/// Compiles only what is built in, so that nothing of a job's goes into the cache.
fn compiler(cache: Option<PathBuf>) -> Box<dyn Fn(&str) + Send + Sync> {
    let sandbox = Sandbox::new(Catalogue::new(playbox_embedded::BUILTINS), cache, Limits::default());
    Box::new(move |digest| {
        let builtin = playbox_embedded::BUILTINS.iter().find(|builtin| builtin.digest == digest);
        if let Some(module) = builtin.and_then(|builtin| sandbox.catalogue().find(builtin.names.first()?)) {
            // The job then tries for itself, and reports what is wrong.
            let _ = sandbox.compile_now(&module);
        }
    })
}

fn refusal(error: anyhow::Error) -> Failure {
    Failure::options(Error::new(format!("{error:#}")))
}
