//! The engine's side: each act is checked against the policy, if there is one, and noted in the audit log.

mod controller;
mod tasks;

use std::collections::HashSet;
use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::sync::Mutex;

use anyhow::{Context as _, Result};
use playbox_agent::lock;
use playbox_context::Context;

use crate::Policy;
use crate::audit::{self, Kind, Record};
use crate::refusal::{Refusal, Verdict};
pub(crate) use controller::Checked;
pub(crate) use tasks::{Warden, endpoint_of, refuse_container, user_of};

pub(crate) struct Checks {
    pub policy: Option<Policy>,
    /// The names of the operator's variables that the policy hides.
    pub hidden: HashSet<String>,
    pub audit: Option<Mutex<File>>,
}

impl Checks {
    pub fn auditing(path: &Path) -> Result<Self> {
        let file = audit::open(path, rustix::fs::OFlags::empty());
        let file = file.with_context(|| format!("cannot open the audit log {}", path.display()))?;
        Ok(Self { policy: None, hidden: HashSet::new(), audit: Some(Mutex::new(file)) })
    }

    pub fn admit_python(&self, name: &str, context: &Context) -> Verdict {
        let verdict = self.ask(|policy| policy.admit_python(name));
        self.settle(context, verdict, || Record::on_runner("python", Kind::Python, name))
    }

    pub fn ask(&self, question: impl FnOnce(&Policy) -> Verdict) -> Verdict {
        self.policy.as_ref().map_or(Ok(()), question)
    }

    /// Notes a verdict, unless this is a trial, and passes it on. What cannot be noted must not happen.
    pub fn settle(&self, context: &Context, verdict: Verdict, record: impl FnOnce() -> Record) -> Verdict {
        let Some(audit) = self.audit.as_ref().filter(|_| !context.is_trial()) else { return verdict };
        let rule = verdict.as_ref().err().map(|refusal| &*refusal.rule);
        let mut record = record().asked_by(&audit::asker(context)).refused_by(rule);
        record.target = context.secrets.mask(&record.target);
        let line = record.into_line();
        let written = lock(audit).write_all(&line);
        written.map_err(|error| Refusal::new("--audit", "go on without its audit log", error)).and(verdict)
    }
}
