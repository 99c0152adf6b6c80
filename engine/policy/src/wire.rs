//! What a job and its broker say to each other.
//!
//! They share one socket, the *lifeline*. The broker sends the [`Terms`] down it, then a byte for each interrupt, and
//! the job dies when it closes. For each request, the job sends up it one end of a new socket, on which it then asks.

use std::collections::HashSet;
use std::io::{self, IoSlice, IoSliceMut, Read, Write};
use std::mem::MaybeUninit;
use std::os::fd::{BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::path::PathBuf;

use rustix::net::{
    RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer, SendAncillaryMessage, SendFlags,
};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::Policy;
use crate::refusal::Refusal;

/// The name that playbox is started by when it is to be a job.
pub const JOB_NAME: &str = "playbox-job";
/// Where programs find their way to the broker, on the job's own loopback interface.
pub const PROXY: &str = "127.0.0.1:43128";

const MESSAGE_LIMIT: usize = 4 << 20;
const MOST_DESCRIPTORS: usize = 3;

#[derive(Serialize, Deserialize)]
pub struct Terms {
    pub policy: Policy,
    pub hidden: HashSet<String>,
    pub is_audited: bool,
    pub cache: Option<PathBuf>,
    /// The operator's files that lie in a writable folder.
    pub pinned: Vec<PathBuf>,
}

#[derive(Serialize, Deserialize)]
pub enum Request {
    /// Lines for the audit log follow, and get no answer.
    Audit,
    /// A frame of vault text follows, and a frame of plain text follows the answer.
    Decrypt,
    Compile {
        digest: String,
    },
    /// After the answer, the socket leads to that address.
    Connect {
        host: String,
        port: u16,
    },
    /// The answer holds the host's addresses, with spaces between them.
    LookUp {
        host: String,
        port: u16,
    },
    /// It comes with ssh's streams. ssh's status follows the answer.
    Ssh(SshRequest),
}

/// What the project says about a login.
#[derive(Serialize, Deserialize)]
pub struct SshRequest {
    pub host: String,
    pub port: u16,
    pub user: String,
    pub key: Option<PathBuf>,
    pub executable: String,
    pub arguments: String,
    pub checks_host_key: bool,
    pub has_password: bool,
    pub seconds: u64,
    /// What to run on the host.
    pub text: String,
}

/// For ssh with a password, it holds the mark of ssh's questions.
pub type Answer = Result<Option<String>, Trouble>;

#[derive(Debug, Serialize, Deserialize)]
pub enum Trouble {
    Refused(Refusal),
    /// With the system's number for the error, if it has one.
    Failed(Option<i32>, String),
}

impl From<Refusal> for Trouble {
    fn from(refusal: Refusal) -> Self {
        Self::Refused(refusal)
    }
}

impl From<io::Error> for Trouble {
    fn from(error: io::Error) -> Self {
        Self::Failed(error.raw_os_error(), error.to_string())
    }
}

impl From<Trouble> for io::Error {
    fn from(trouble: Trouble) -> Self {
        match trouble {
            Trouble::Refused(refusal) => refusal.into(),
            Trouble::Failed(Some(number), _) => Self::from_raw_os_error(number),
            Trouble::Failed(None, message) => Self::other(message),
        }
    }
}

pub fn send_frame(mut line: &UnixStream, bytes: &[u8]) -> io::Result<()> {
    line.write_all(&(bytes.len() as u64).to_le_bytes())?;
    line.write_all(bytes)
}

pub fn receive_frame(mut line: &UnixStream, limit: usize) -> io::Result<Vec<u8>> {
    let mut length = [0; 8];
    line.read_exact(&mut length)?;
    let length = u64::from_le_bytes(length);
    if length > limit as u64 {
        return Err(io::Error::other("a message between the job and its broker is too long"));
    }
    let mut bytes = Vec::new();
    if line.take(length).read_to_end(&mut bytes)? as u64 == length {
        Ok(bytes)
    } else {
        Err(io::ErrorKind::UnexpectedEof.into())
    }
}

pub fn send(line: &UnixStream, message: &impl Serialize) -> io::Result<()> {
    send_frame(line, &serde_json::to_vec(message)?)
}

pub fn receive<T: DeserializeOwned>(line: &UnixStream) -> io::Result<T> {
    Ok(serde_json::from_slice(&receive_frame(line, MESSAGE_LIMIT)?)?)
}

pub fn send_descriptors(lifeline: &UnixStream, descriptors: &[BorrowedFd]) -> io::Result<()> {
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(MOST_DESCRIPTORS))];
    let mut control = SendAncillaryBuffer::new(&mut space);
    control.push(SendAncillaryMessage::ScmRights(descriptors));
    let send = || rustix::net::sendmsg(lifeline, &[IoSlice::new(&[0])], &mut control, SendFlags::NOSIGNAL);
    Ok(rustix::io::retry_on_intr(send).map(drop)?)
}

/// Gives nothing once the job has ended.
pub fn receive_descriptors(lifeline: &UnixStream) -> Option<Vec<OwnedFd>> {
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(MOST_DESCRIPTORS))];
    let mut control = RecvAncillaryBuffer::new(&mut space);
    let receive =
        || rustix::net::recvmsg(lifeline, &mut [IoSliceMut::new(&mut [0])], &mut control, RecvFlags::CMSG_CLOEXEC);
    rustix::io::retry_on_intr(receive).ok().filter(|message| message.bytes > 0)?;
    let rights = |message| if let RecvAncillaryMessage::ScmRights(rights) = message { Some(rights) } else { None };
    Some(control.drain().filter_map(rights).flatten().collect())
}

/// Hands a socket to the current runtime.
pub fn awaited(line: UnixStream) -> io::Result<tokio::net::UnixStream> {
    line.set_nonblocking(true)?;
    tokio::net::UnixStream::from_std(line)
}
