//! A run's policy and audit log, in the shape that each part of the engine takes them in.

use std::io;
use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use playbox_context::Context;
use playbox_template::controller::{Controller, Unrestricted};
use playbox_value::Denial;

use crate::checks::{self, Checks};
use crate::job::Job;

/// The default has neither, and stands in nobody's way.
#[derive(Clone, Default)]
pub struct Oversight {
    checks: Option<Arc<Checks>>,
    job: Option<Job>,
}

impl Oversight {
    /// Keeps an audit log of a run that has no policy.
    pub fn auditing(path: &Path) -> Result<Self> {
        Ok(Self { checks: Some(Checks::auditing(path)?.into()), job: None })
    }

    /// Has the kernel confine a process that a broker started. There must be no other thread, and no open file.
    pub fn of_job() -> Result<Self> {
        let job = Job::join()?;
        Ok(Self { checks: Some(job.checks()), job: Some(job) })
    }

    pub fn has_policy(&self) -> bool {
        self.job.is_some()
    }

    pub fn controller(&self, inner: Unrestricted) -> Arc<dyn Controller> {
        match self.checks.clone() {
            Some(checks) => Arc::new(checks::Checked { checks, inner }),
            None => Arc::new(inner),
        }
    }

    pub fn warden(&self) -> Option<Arc<dyn playbox_sandbox::Warden>> {
        let job = self.job.clone();
        let fill_cache = move |digest: &str| job.iter().for_each(|job| job.fill_cache(digest));
        Some(Arc::new(checks::Warden::new(self.checks.clone()?, fill_cache)))
    }

    pub fn broker(&self) -> Option<Arc<dyn playbox_transport::Broker>> {
        self.job.as_ref().map(Job::broker)
    }

    /// Asks whether a Python module or plugin may run, by its full name.
    pub fn admit_python(&self, name: &str, context: &Context) -> Result<(), Denial> {
        let verdict = self.checks.as_ref().map_or(Ok(()), |checks| checks.admit_python(name, context));
        verdict.map_err(|refusal| Denial(refusal.to_string()))
    }

    /// Whether a vault password's file is one that the broker holds.
    pub fn is_operators_vault(&self, path: &Path) -> bool {
        self.job.as_ref().is_some_and(|job| job.holds_password(path))
    }

    /// Has the broker decrypt vault text, if it holds any password.
    pub fn open_operators_vault(&self, ciphertext: &str, context: &Context) -> Option<io::Result<Vec<u8>>> {
        self.job.as_ref()?.decrypt(ciphertext, context)
    }
}
