//! How a new login reaches the agent of an earlier one: its own agent hands over its input and output.
//!
//! The socket is abstract, so it needs no folder and ends with the agent. Each end refuses another user,
//! and the secret tells this run from the same user's others.

use std::fs::File;
use std::io::{self, IoSlice, IoSliceMut, Read};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, BorrowedFd};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixListener, UnixStream};
use std::time::Duration;

use rustix::net::{
    RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer, SendAncillaryMessage, SendFlags,
    recvmsg, sendmsg, sockopt,
};
use rustix::rand::{GetRandomFlags, getrandom};

use super::line::Visit;
use super::wire::Key;

/// How long a caller may take to say who it is. Nothing else is read meanwhile.
const INTRODUCTION: Duration = Duration::from_secs(5);

/// Where an agent can be found again.
pub(super) struct Door {
    listener: UnixListener,
    pub key: Key,
}

impl Door {
    pub fn open() -> io::Result<Self> {
        let mut key = Key { name: [0; 16], secret: [0; 16] };
        for part in [&mut key.name, &mut key.secret] {
            getrandom(&mut part[..], GetRandomFlags::empty())?;
        }
        let listener = UnixListener::bind_addr(&address(&key)?)?;
        listener.set_nonblocking(true)?;
        Ok(Self { listener, key })
    }

    /// The next caller, if it has the secret.
    pub fn admit(&self) -> Option<Visit> {
        let usher = self.listener.accept().and_then(|(stream, _)| of_this_user(stream)).ok()?;
        usher.set_read_timeout(Some(INTRODUCTION)).ok()?;
        let (mut secret, mut received) = ([0; 16], [0; 8]);
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(2))];
        let mut control = RecvAncillaryBuffer::new(&mut space);
        let mut parts = [IoSliceMut::new(&mut secret), IoSliceMut::new(&mut received)];
        let length = recvmsg(&usher, &mut parts, &mut control, RecvFlags::CMSG_CLOEXEC).ok()?.bytes;
        let RecvAncillaryMessage::ScmRights(mut streams) = control.drain().next()? else { return None };
        let (input, output) = (streams.next()?.into(), streams.next()?.into());
        let is_proven = length == secret.len() + received.len()
            && u128::from_ne_bytes(secret) == u128::from_ne_bytes(self.key.secret);
        is_proven.then(|| Visit { input, output, received: u64::from_le_bytes(received), usher })
    }
}

impl AsFd for Door {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.listener.as_fd()
    }
}

/// Lends `streams` to the agent that gave `key`, until it is done with them. It is an error if it does not take them.
pub(super) fn usher(key: &Key, received: u64, streams: [&File; 2]) -> io::Result<()> {
    let mut door = of_this_user(UnixStream::connect_addr(&address(key)?)?)?;
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(2))];
    let mut control = SendAncillaryBuffer::new(&mut space);
    let (streams, received) = (streams.map(File::as_fd), received.to_le_bytes());
    control.push(SendAncillaryMessage::ScmRights(&streams));
    sendmsg(&door, &[IoSlice::new(&key.secret), IoSlice::new(&received)], &mut control, SendFlags::empty())?;
    door.read_exact(&mut [0])?;
    let _ = door.read_to_end(&mut Vec::new());
    Ok(())
}

fn address(key: &Key) -> io::Result<SocketAddr> {
    SocketAddr::from_abstract_name(format!("playbox-agent-{}", hex::encode(key.name)))
}

fn of_this_user(stream: UnixStream) -> io::Result<UnixStream> {
    let is_ours = sockopt::socket_peercred(&stream)?.uid == rustix::process::geteuid();
    if is_ours { Ok(stream) } else { Err(io::ErrorKind::PermissionDenied.into()) }
}
