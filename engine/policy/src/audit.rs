//! The audit log: a line of JSON for each effect and each denial.

use std::fs::File;
use std::io;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use playbox_sandbox::manifest::Needs;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Record {
    pub time: String,
    pub task: Option<String>,
    pub host: Option<String>,
    pub module: Option<String>,
    pub digest: Option<String>,
    /// `runner`, or the `user@host:port` of a login.
    pub machine: String,
    #[serde(rename = "become", skip_serializing_if = "Option::is_none")]
    pub becomes: Option<String>,
    pub call: String,
    pub kind: Kind,
    /// A path, a program without its arguments, a `host:port`, or a variable's name.
    pub target: String,
    /// What a third-party module is granted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub grant: Option<Needs>,
    /// Python looked for a file on the runner that its task did not name, and nothing was there.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub missing: bool,
    pub denied: bool,
    /// The policy's key that refused it, or `grant`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rule: Option<String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    Read,
    Write,
    Run,
    Connect,
    Variable,
    Module,
    Python,
    /// A key that a login uses.
    Key,
    KnownHosts,
    #[default]
    Other,
}

/// The names of the task and the host that something is done for, if it is for one.
pub type Asker = Option<(String, String)>;

pub fn asker(context: &playbox_context::Context) -> Asker {
    context.activity().map(|activity| (activity.task.clone(), activity.host.clone()))
}

pub const RUNNER: &str = "runner";

impl Record {
    pub fn on_runner(call: &str, kind: Kind, target: impl ToString) -> Self {
        Self { machine: RUNNER.into(), call: call.into(), kind, target: target.to_string(), ..Self::default() }
    }

    pub fn asked_by(self, asker: &Asker) -> Self {
        let (task, host) = asker.clone().unzip();
        Self { task, host, ..self }
    }

    pub fn refused_by(self, rule: Option<&str>) -> Self {
        Self { denied: rule.is_some(), rule: rule.map(str::to_owned), ..self }
    }

    /// Stamped with the present time.
    pub fn into_line(self) -> Vec<u8> {
        let stamped = Self { time: jiff::Timestamp::now().to_string(), ..self };
        let mut line = serde_json::to_vec(&stamped).expect("a record is plain data");
        line.push(b'\n');
        line
    }
}

/// Each line is one write to its end, so concurrent runs can share a log.
pub fn open(path: &Path, flags: rustix::fs::OFlags) -> io::Result<File> {
    File::options().append(true).create(true).mode(0o600).custom_flags(flags.bits() as i32).open(path)
}
