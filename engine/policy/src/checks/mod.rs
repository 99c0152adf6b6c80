//! The engine's side: each act is checked against the policy, if there is one, and noted in the audit log.

mod controller;
mod tasks;

use std::collections::HashSet;
use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::sync::{Mutex, OnceLock};

use anyhow::{Context, Result};
use playbox_agent::lock;
use playbox_template::activity::Activity;

use crate::Policy;
use crate::audit::{self, Kind, Record};
use crate::refusal::{Refusal, Verdict};
pub use controller::checked;
pub(crate) use tasks::{endpoint_of, refuse_container, user_of};

/// Hides the run's secrets in a text.
pub type Mask = fn(&str) -> String;

pub(crate) struct Checks {
    pub policy: Option<Policy>,
    /// The names of the operator's variables that the policy hides.
    pub hidden: HashSet<String>,
    pub audit: Option<Mutex<File>>,
    pub mask: Mask,
    pub fill_cache: fn(&str),
}

static CHECKS: OnceLock<Checks> = OnceLock::new();

/// Keeps an audit log of a run that has no policy.
pub fn audit_to(path: &Path, mask: Mask) -> Result<()> {
    let file = audit::open(path, rustix::fs::OFlags::empty());
    let file = file.with_context(|| format!("cannot open the audit log {}", path.display()))?;
    Checks { policy: None, hidden: HashSet::new(), audit: Some(Mutex::new(file)), mask, fill_cache: |_| {} }.install();
    Ok(())
}

/// Asks whether a Python module or plugin may run, by its full name. An error is a message for the user.
pub fn admit_python(name: &str) -> Result<(), String> {
    let Some(checks) = CHECKS.get() else { return Ok(()) };
    let verdict = checks.ask(|policy| policy.admit_python(name));
    checks.settle(verdict, || of_engine("python", Kind::Python, name)).map_err(|refusal| refusal.to_string())
}

impl Checks {
    pub fn install(self) -> &'static Self {
        let checks = CHECKS.get_or_init(|| self);
        playbox_sandbox::appoint(Box::new(tasks::Warden { checks, logins: Mutex::default() }));
        checks
    }

    pub fn ask(&self, question: impl FnOnce(&Policy) -> Verdict) -> Verdict {
        self.policy.as_ref().map_or(Ok(()), question)
    }

    /// Notes a verdict and passes it on. What cannot be noted must not happen.
    pub fn settle(&self, verdict: Verdict, record: impl FnOnce() -> Record) -> Verdict {
        let Some(audit) = &self.audit else { return verdict };
        let mut record = record().refused_by(verdict.as_ref().err().map(|refusal| &*refusal.rule));
        record.target = (self.mask)(&record.target);
        let line = record.into_line();
        let written = lock(audit).write_all(&line);
        written.map_err(|error| Refusal::new("--audit", "go on without its audit log", error)).and(verdict)
    }
}

/// A record of something that no module does, for whichever task this thread is working on.
pub(crate) fn of_engine(call: &str, kind: Kind, target: impl ToString) -> Record {
    let (task, host) = Activity::current().unzip();
    Record { task, host, ..Record::on_runner(call, kind, target) }
}
