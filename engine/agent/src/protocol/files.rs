//! The WIT's `files`.

use serde::{Deserialize, Serialize};

use super::{Algorithm, Error, Path, Timestamp};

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
