//! The WIT's `files`, and the turns that tasks take at changing them.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Algorithm, Error, ErrorKind, Path, Timestamp};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Kind {
    File,
    Directory,
    Symlink,
    Fifo,
    Socket,
    CharacterDevice,
    BlockDevice,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Details {
    pub follow: bool,
    pub content: bool,
    pub access: bool,
    pub extended: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Query {
    pub path: Path,
    pub details: Details,
    pub checksum: Option<Algorithm>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Access {
    pub readable: bool,
    pub writable: bool,
    pub executable: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Extended {
    pub inode_flags: Option<String>,
    pub version: Option<u64>,
    pub selinux_context: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Entry {
    pub path: Path,
    pub kind: Kind,
    pub mode: u32,
    pub uid: u32,
    pub gid: u32,
    pub owner: Option<String>,
    pub group: Option<String>,
    pub size: u64,
    pub inode: u64,
    pub device: u64,
    pub special_device: u64,
    pub links: u64,
    pub blocks: u64,
    pub block_size: u64,
    pub accessed: Timestamp,
    pub modified: Timestamp,
    pub status_changed: Timestamp,
    pub link_target: Option<Path>,
    pub checksum: Option<String>,
    #[serde(with = "serde_bytes")]
    pub content: Option<Vec<u8>>,
    pub access: Option<Access>,
    pub extended: Option<Extended>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Listing {
    #[serde(deserialize_with = "super::bounded::list")]
    pub entries: Vec<Entry>,
    #[serde(deserialize_with = "super::bounded::list")]
    pub skipped: Vec<(Path, Error)>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Usage {
    pub block_size: u64,
    pub fragment_size: u64,
    pub blocks: u64,
    pub blocks_free: u64,
    pub blocks_available: u64,
    pub inodes: u64,
    pub inodes_free: u64,
    pub inodes_available: u64,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Attributes {
    pub mode: Option<u32>,
    pub owner: Option<String>,
    pub group: Option<String>,
    pub accessed: Option<Timestamp>,
    pub modified: Option<Timestamp>,
    pub inode_flags: Option<String>,
    pub selinux_context: Option<String>,
    /// What to take extended attributes from, in a write or an update.
    pub original: Option<Path>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Content {
    Bytes(#[serde(with = "serde_bytes")] Vec<u8>),
    /// Streams from the controller. The number is the caller's own, and is given back to its `Sources`.
    Source(u32),
    File(Path),
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Write {
    pub path: Path,
    pub content: Content,
    pub attributes: Attributes,
    pub follow: bool,
    pub backup: bool,
    pub exclusive: bool,
    pub in_place_fallback: bool,
    pub validate: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Link {
    pub path: Path,
    pub target: Path,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Update {
    pub path: Path,
    pub attributes: Attributes,
    pub follow: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Node {
    pub path: Path,
    pub kind: Kind,
    pub special_device: u64,
    pub attributes: Attributes,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Change {
    Write(Write),
    Append((Path, Vec<u8>)),
    MakeDirectory((Path, Attributes)),
    Symlink(Link),
    HardLink(Link),
    MakeNode(Node),
    Update(Update),
    Rename((Path, Path)),
    Remove(Path),
    RemoveTree(Path),
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Applied {
    pub entry: Option<Entry>,
    pub backup: Option<Path>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rejection {
    pub status: i32,
    #[serde(with = "serde_bytes")]
    pub stdout: Vec<u8>,
    #[serde(with = "serde_bytes")]
    pub stderr: Vec<u8>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stopped {
    pub index: u32,
    pub error: Error,
    pub rejection: Option<Rejection>,
}

/// Something that only one task at a time may edit on a machine.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Subject {
    /// Where the path leads.
    File(Path),
    /// Whatever a program of this name keeps.
    Program(String),
    Accounts,
}

/// What a call waits for, and what must still be so for it to be made.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Turn {
    /// A task never waits for itself, nor a module for the one that runs it.
    pub task: u64,
    /// How long one other task may keep it waiting. That one may be waiting for this, in a way that no agent sees.
    pub patience: Duration,
    /// Whether it can give up all its turns and run again, if tasks wait for each other.
    pub may_start_over: bool,
    /// Whether it would then rather fail than use a program out of turn.
    pub insists: bool,
    /// Held until the session ends.
    pub keep: Vec<Subject>,
    /// Held until the call ends.
    pub borrow: Vec<Subject>,
    pub premises: Vec<Premise>,
    /// Paths that the task followed. A change to where one leads counts as made through its links.
    pub ways: Vec<Path>,
}

/// What a task saw at a path.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Premise {
    pub query: Query,
    pub seen: Option<Seen>,
    /// The write, by its place in the call, before whose rename this is checked once more.
    pub write: Option<u32>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Seen {
    kind: Kind,
    /// The mode, uid and gid.
    ownership: [u32; 3],
    link_target: Option<Path>,
    /// The length and CRC of the content, if that was asked for.
    content: Option<(u64, u32)>,
    /// The inode, size and time of last change, which stand for content that is read piece by piece.
    pub stamp: Option<(u64, u64, Timestamp)>,
}

impl Seen {
    pub fn of(entry: &Entry, is_stamped: bool) -> Self {
        Self {
            kind: entry.kind,
            ownership: [entry.mode, entry.uid, entry.gid],
            link_target: entry.link_target.clone(),
            content: entry.content.as_ref().map(|content| (content.len() as u64, crc32fast::hash(content))),
            stamp: is_stamped.then_some((entry.inode, entry.size, entry.status_changed)),
        }
    }
}

/// Linux's `ESTALE`.
const STALE: i32 = 116;

/// No system has this code, so that a program's own `EDEADLK` is not taken for it.
const CIRCLE: i32 = -35;

impl Error {
    /// A premise does not hold.
    pub fn stale(path: &str) -> Self {
        let message = format!("Did not change {path}, since something else changed it after this task had read it");
        Self { code: Some(STALE), ..Self::new(ErrorKind::Other, message) }
    }

    /// The call was not made, since the task that has the turn at `subject` is waiting for this one.
    pub fn circle(subject: &Subject) -> Self {
        let name = match subject {
            Subject::File(name) | Subject::Program(name) => name,
            Subject::Accounts => "the accounts",
        };
        let message = format!(
            "This task needs its turn at {name}, and the task that has it is waiting for this one. Going on could lose \
             a change. Run it again, or set `throttle: 1`"
        );
        Self { code: Some(CIRCLE), ..Self::new(ErrorKind::Other, message) }
    }

    pub fn is_circle(&self) -> bool {
        self.code == Some(CIRCLE)
    }

    pub fn is_stale(&self) -> bool {
        self.code == Some(STALE)
    }
}
