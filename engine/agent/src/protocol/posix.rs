//! Files and programs as POSIX has them, with the kernel's own errors, for code that was not written for the WIT.

use serde::{Deserialize, Serialize};

use super::{Command, Details, Handle, Link, Milliseconds, Path, Query};

/// The most content that a `Describe` returns. A longer file is read through a handle.
pub const SMALL_FILE: u64 = 1 << 20;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Opening {
    pub path: Path,
    pub read: bool,
    pub write: bool,
    pub append: bool,
    pub create: bool,
    pub exclusive: bool,
    pub follow: bool,
    /// For a file that is created, with the umask that the task has chosen, if it has.
    pub mode: u32,
    pub umask: Option<u32>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Locking {
    Shared,
    Exclusive,
    Release,
}

/// A path that the task may not read is reported as missing if it is, and denied otherwise.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Operation {
    /// Gives `Inspected`, with one entry. The content is left out unless the file is small.
    Describe(Query),
    /// Gives `Names`.
    List(Path),
    /// Gives `Path`: where it leads.
    Resolve(Path),
    /// Gives `Path`: the folder, if the task may make any file in it, or else the scratch folder.
    FolderForTemporary(Path),
    /// Gives `Described`.
    Open(Opening),
    /// Gives `Inspected`, with one entry.
    Status(Handle),
    /// Gives `Bytes`. Without an offset, it reads what cannot seek.
    Read {
        file: Handle,
        offset: Option<u64>,
        length: u32,
    },
    /// Gives `Number`: the position after it. `truncate` empties the file first.
    Write {
        file: Handle,
        truncate: bool,
        offset: Option<u64>,
        #[serde(with = "serde_bytes")]
        bytes: Vec<u8>,
    },
    /// Gives `Number`: how many bytes it copied.
    Copy {
        from: (Handle, u64),
        to: (Handle, u64),
        length: u64,
    },
    Truncate(Handle, u64),
    Sync(Handle),
    /// Never waits. With a start and a length it is `fcntl`'s lock, and otherwise `flock`'s.
    Lock {
        file: Handle,
        locking: Locking,
        range: Option<(i64, i64)>,
    },
    MakeFolder {
        path: Path,
        mode: u32,
        umask: Option<u32>,
    },
    Symlink(Link),
    HardLink(Link),
    Remove {
        path: Path,
        is_folder: bool,
    },
    /// Gives `Paths`: their names.
    ListAttributes {
        path: Path,
        follow: bool,
    },
    /// Gives `Bytes`.
    GetAttribute {
        path: Path,
        follow: bool,
        name: String,
    },
    /// No value removes it. The flags are Linux's.
    SetAttribute {
        path: Path,
        follow: bool,
        name: String,
        value: Option<Vec<u8>>,
        flags: u32,
    },
    /// Gives `Bytes`: the rules of a time zone, or of the machine's own.
    Zone(Option<String>),
    /// Gives `Progress`, as soon as `Watch` would. `input_ends` says whether the command's `stdin` is all there is.
    Start {
        command: Command,
        input_ends: bool,
        patience: Milliseconds,
    },
    /// Gives `Progress`: all that the child does within `patience`, or with `is_eager`, the first that it does.
    Watch {
        child: Handle,
        patience: Milliseconds,
        is_eager: bool,
    },
    Signal(Handle, i32),
    /// Lets a child outlive the session. What it prints from now on is discarded.
    Release(Handle),
}

/// What a child has done since it was last asked. Once it has a status, its handle is closed.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Progress {
    pub child: Handle,
    pub pid: i32,
    #[serde(with = "serde_bytes")]
    pub stdout: Vec<u8>,
    #[serde(with = "serde_bytes")]
    pub stderr: Vec<u8>,
    pub status: Option<i32>,
}

impl Opening {
    pub fn changes(&self) -> bool {
        self.write || self.create
    }
}

impl Operation {
    /// The paths that it changes, and whether it follows a link at each.
    pub fn changed(&self) -> impl Iterator<Item = (&str, bool)> {
        let (first, second) = match self {
            Self::Open(opening) if opening.changes() => (Some((&opening.path, opening.follow)), None),
            Self::MakeFolder { path, .. } | Self::Symlink(Link { path, .. }) | Self::Remove { path, .. } => {
                (Some((path, false)), None)
            }
            Self::HardLink(link) => (Some((&link.path, false)), Some((&link.target, false))),
            Self::SetAttribute { path, follow, .. } => (Some((path, *follow)), None),
            _ => (None, None),
        };
        first.into_iter().chain(second).map(|(path, follow)| (path.as_str(), follow))
    }

    /// The path that it reads or describes, and whether it follows a link there.
    pub fn observed(&self) -> Option<(&str, bool)> {
        match self {
            Self::Describe(Query { path, details: Details { follow, .. }, .. })
            | Self::Open(Opening { path, follow, write: false, create: false, .. })
            | Self::ListAttributes { path, follow }
            | Self::GetAttribute { path, follow, .. } => Some((path, *follow)),
            Self::List(path) | Self::Resolve(path) => Some((path, true)),
            _ => None,
        }
    }

    pub fn only_reads(&self) -> bool {
        self.observed().is_some() || matches!(self, Self::Status(_) | Self::Read { .. } | Self::Zone(_))
    }

    pub fn may_hold(&self) -> bool {
        matches!(self, Self::FolderForTemporary(_) | Self::Open(_) | Self::Start { .. })
    }

    pub fn command(&self) -> Option<&Command> {
        if let Self::Start { command, .. } = self { Some(command) } else { None }
    }
}
