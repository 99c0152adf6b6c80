//! Policies and the audit log.
//!
//! Under a policy, the program is started again as a *job*, which the kernel confines. A program that takes policies
//! must call [`Surroundings::join_if_job`] before it does anything else.

use std::ffi::OsString;
use std::fs::File;
use std::io::BufReader;
use std::path::{Path, PathBuf};

use playbox_packages::cache_folder;
use playbox_policy::{Oversight, Policy, Services};
use playbox_sandbox::manifest::Service;
use playbox_sandbox::{Catalogue, Limits, Sandbox};
use playbox_template::controller::{Controller, Unrestricted};
use playbox_value::vault::{self, Keyring, Secret};
use playbox_value::{Diagnostic, Error};

use crate::failure::{Failure, Result};
use crate::passwords;
use crate::surroundings::{Surroundings, current_folder};

/// What the operator asks for. A machine-wide policy holds beside these.
pub struct Confinement<'a> {
    pub policies: &'a [PathBuf],
    pub audit: Option<&'a Path>,
    /// The job's command line, after the program's name.
    pub arguments: &'a [OsString],
    /// Whether the job should colour its output, which it cannot tell for itself.
    pub colour: bool,
}

impl Surroundings {
    /// Says whether this process is a job, in which case it is confined from now on. There must be no other thread,
    /// and no open file.
    pub fn join_if_job(&mut self) -> Result<bool> {
        if !playbox_policy::is_job() {
            return Ok(false);
        }
        // What is attached to the binary is mapped now, since the job may not open that file.
        playbox_embedded::agents();
        self.oversight = Oversight::of_job().map_err(refusal)?;
        Ok(true)
    }

    /// If a policy holds, runs this program again as a job, and gives its exit code. Otherwise it only opens the audit
    /// log, and the caller goes on.
    pub fn confine(&mut self, Confinement { policies, audit, arguments, colour }: Confinement) -> Result<Option<u8>> {
        let Some(policy) = Policy::load(policies).map_err(refusal)? else {
            self.oversight = audit.map(Oversight::auditing).transpose().map_err(refusal)?.unwrap_or_default();
            return Ok(None);
        };
        for name in policy.hidden_variables().filter(|name| name.starts_with("ANSIBLE_")) {
            let message = format!("{name} has no effect, since the policy's `environment` hides it");
            self.context.warn(Diagnostic::warning(message));
        }
        let operator = Unrestricted::default();
        let (cache, keyring) = (cache_folder(&operator), keyring(self, &operator, &policy)?);
        let services = Services { arguments, audit, keyring, compile: compiler(cache.clone()), cache, colour };
        playbox_policy::supervise(policy, services).map(Some).map_err(refusal)
    }
}

/// The narrowest policy that allows what an audit log records, of a run from the current folder.
pub fn suggest(log: &Path) -> Result<String> {
    let file = File::open(log).map_err(|error| Error::io("cannot read", log.display(), &error))?;
    let gatherer = Catalogue::new(playbox_embedded::BUILTINS).serving(Service::Facts);
    let gatherer = gatherer.as_ref().map_or("", |module| module.name());
    let draft = playbox_policy::suggest(BufReader::new(file), &current_folder()?, gatherer);
    Ok(draft.map_err(|error| Error::new(format!("{}: {error:#}", log.display())))?)
}

fn keyring(surroundings: &Surroundings, operator: &dyn Controller, policy: &Policy) -> Result<Keyring> {
    // A password script must not pick up the project's files, as `python -m` would.
    std::env::set_current_dir("/").map_err(|error| Error::io("cannot enter", "/", &error))?;
    let mut secrets = Vec::new();
    for identity in policy.vault_sources() {
        let (id, source) = passwords::split_identity(&identity, vault::DEFAULT_ID);
        secrets.push(Secret::new(id, passwords::vault_password(surroundings, operator, id, source, &secrets)?));
    }
    Ok(Keyring::new(secrets))
}

/// Compiles only what is built in, so that nothing of a job's goes into the cache.
fn compiler(cache: Option<PathBuf>) -> Box<dyn Fn(&str) + Send + Sync> {
    let sandbox = Sandbox::new(Catalogue::new(playbox_embedded::BUILTINS), cache, Limits::default(), None);
    Box::new(move |digest| {
        let builtin = playbox_embedded::BUILTINS.iter().find(|builtin| builtin.digest == digest);
        if let Some(module) = builtin.and_then(|builtin| sandbox.catalogue().find(builtin.names.first()?)) {
            // The job then tries for itself, and reports what is wrong.
            let _ = sandbox.compile_now(&module);
        } else if digest == playbox_sandbox::python::DIGEST {
            let _ = sandbox.start_python();
        }
    })
}

fn refusal(error: anyhow::Error) -> Failure {
    Failure::options(Error::new(format!("{error:#}")))
}
