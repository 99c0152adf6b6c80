//! What one task may do to a machine's files, and how the machine refuses the rest.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Path, TemporaryFolders};

/// A path that a task may reach, with `~` and variables already expanded.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Scope {
    pub path: Path,
    /// Everything below the path too. `/` as a tree is the whole machine.
    pub tree: bool,
}

impl Scope {
    pub fn file(path: impl Into<Path>) -> Self {
        Self { path: path.into(), tree: false }
    }

    pub fn tree(path: impl Into<Path>) -> Self {
        Self { path: path.into(), tree: true }
    }
}

/// The terms of one task's calls. The default allows no file but those in the scratch folder.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct SessionSettings {
    /// The task's `environment`, which goes on top of the login's.
    pub environment: Vec<(String, String)>,
    pub read: Vec<Scope>,
    /// What is writable is readable too.
    pub write: Vec<Scope>,
    pub outside_links: bool,
    pub hard_links: bool,
    pub devices: bool,
    pub setuid: bool,
    /// For code that looks about before it acts. Outside its scopes, it may see the metadata of programs and of the
    /// folders that everyone knows. It may list a folder that it may read.
    pub probing: bool,
    /// Check mode: only the scratch folder may change.
    pub read_only: bool,
    /// Programs outlive the session and the connection. Cancelling still stops them.
    pub detached: bool,
    /// Programs that change the machine run to their end, even if the task is cancelled.
    pub uninterruptible: bool,
    /// Who logged in. Their links are trusted, since they could become the acting user.
    pub login_uid: Option<u32>,
    /// Where the scratch folder should go.
    pub temporary: TemporaryFolders,
    pub freshness: Freshness,
}

/// The folders in which programs are looked for, given a `PATH`.
pub fn program_folders(path: Option<&str>) -> impl Iterator<Item = &str> {
    let standard = ["/usr/local/sbin", "/usr/local/bin", "/usr/sbin", "/usr/bin", "/sbin", "/bin"];
    path.unwrap_or_default().split(':').filter(|folder| folder.starts_with('/')).chain(standard)
}

/// In what an agent must still be as a new one would, for a session to begin. The number names the present stretch of
/// the run in which it has changed nothing, if it is in one.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Freshness {
    #[default]
    Any,
    /// In nothing, since it was started for this task.
    New(Option<u64>),
    /// In what its shell set up.
    Profile(Option<u64>),
    /// Also in its account, its limits and its environment.
    Session(Option<u64>),
}

/// What a refused call lacked.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Need {
    Read,
    /// The path as a readable tree.
    ReadTree,
    Write,
    /// The path as a writable tree.
    WriteTree,
    OutsideLinks,
    HardLinks,
    Devices,
    Setuid,
    /// A session that is not `read_only`.
    Changes,
}

/// A call outside the session's terms. It ends the task, and the module never sees it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Denial {
    /// As the call gave it.
    pub path: Path,
    /// Where that leads: absolute, with links resolved. For `OutsideLinks`, where the link would point.
    pub resolved: Path,
    pub need: Need,
}

impl fmt::Display for Denial {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let action = match self.need {
            Need::Read => "read",
            Need::ReadTree => "read the tree at",
            Need::Write => "write",
            Need::WriteTree => "write the tree at",
            Need::OutsideLinks => "leave its scope by a link at",
            Need::HardLinks => "make a hard link at",
            Need::Devices => "make a device at",
            Need::Setuid => "leave a setuid or setgid file at",
            Need::Changes => "in check mode change",
        };
        write!(formatter, "the module may not {action} {}", self.path)?;
        if self.resolved != self.path {
            write!(formatter, ", which leads to {}", self.resolved)?;
        }
        Ok(())
    }
}

impl std::error::Error for Denial {}
