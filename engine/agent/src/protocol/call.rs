//! One call of a session, and its reply.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::{
    Applied, Change, Command, Content, Denial, Effect, Entry, Error, Event, Format, Group, Head, Identity, Listing,
    LocalTime, Member, Milliseconds, Network, Output, Path, Query, Request, Stopped, Turn, Usage, User,
};

/// The most that one call reads from a duct.
pub const DUCT_PIECE: usize = 256 << 10;

/// An open reader, child, duct, response or socket, which belongs to the session that opened it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Handle(pub u32);

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Call {
    Inspect(Vec<Query>),
    Walk(Query, Option<u32>),
    Glob(Path),
    Measure(Vec<Path>),
    ReaderOpen(Path),
    ReaderRead {
        reader: Handle,
        offset: u64,
        length: u32,
    },
    Apply(Vec<Change>),
    Posix(Box<super::posix::Operation>),
    Scratch,
    ExamineArchive(Path),
    /// Here, each `Content::Source` is the number of a member of the archive.
    Extract(Path, Vec<Change>),
    Pack(Format, Vec<(Path, Path)>),
    Run {
        commands: Vec<Command>,
        live: bool,
    },
    Find(Vec<String>),
    ChildSpawn(Command),
    ChildWrite {
        child: Handle,
        #[serde(with = "serde_bytes")]
        input: Vec<u8>,
        close: bool,
    },
    ChildRead(Handle, Option<Milliseconds>),
    /// Named pipes for a program to use. Their calls may overlap, so each piece has a number.
    DuctOpen,
    DuctRead(Handle),
    DuctWrite(Handle, u64, #[serde(with = "serde_bytes")] Vec<u8>),
    Fetch(Box<Request>),
    FetchTyped(Box<Request>, Vec<String>),
    ResponseOpen(Box<Request>),
    ResponseRead(Handle, Milliseconds),
    ResponseSave(Handle, Milliseconds),
    SocketConnect(super::Destination, Option<Milliseconds>),
    SocketSecure(Handle, Box<super::Handshake>),
    SocketTransfer(super::Transfer),
    LookUp(super::Lookup),
    SocketSend(Handle, #[serde(with = "serde_bytes")] Vec<u8>),
    SocketReceive(Handle, Milliseconds),
    Close(Handle),
    Accounts {
        users: Vec<String>,
        groups: Vec<String>,
    },
    Identify,
    DescribeNetwork,
    Survey {
        inspect: Vec<Query>,
        measure: Vec<Path>,
        network: bool,
    },
    Now,
    /// Allows from now on what this refused.
    Widen(Denial),
    /// Asks nothing itself, and is there for reads to ride behind.
    Prefetch,
    Escorted(Box<Escorted>),
    DefaultContext(Path, super::Kind),
    FromLocal(i64),
}

/// A call, with what goes before and behind it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Escorted {
    pub turn: Option<Turn>,
    pub call: Call,
    /// Reads of other sessions: each is their settings and a call, encoded. They are answered once the call has ended.
    pub behind: Vec<ByteBuf>,
}

impl Call {
    pub fn escorted(self, turn: Option<Turn>, behind: Vec<ByteBuf>) -> Self {
        match turn.is_none() && behind.is_empty() {
            true => self,
            false => Self::Escorted(Box::new(Escorted { turn, call: self, behind })),
        }
    }

    /// The call itself, without its escort.
    pub fn bare(&self) -> &Self {
        if let Self::Escorted(escorted) = self { &escorted.call } else { self }
    }

    /// Whether it starts a program that may change its machine.
    pub fn runs_changing_program(&self) -> bool {
        self.commands().iter().any(|command| command.effect == Effect::Changes)
    }

    pub fn operation(&self) -> Option<&super::posix::Operation> {
        if let Self::Posix(operation) = self.bare() { Some(operation) } else { None }
    }

    /// The programs that it starts.
    pub fn commands(&self) -> &[Command] {
        match self.bare() {
            Self::Run { commands, .. } => commands,
            Self::ChildSpawn(command) => std::slice::from_ref(command),
            Self::Posix(operation) => operation.command().map_or(&[], std::slice::from_ref),
            _ => &[],
        }
    }

    /// Whether it runs programs, of which none is meant to change anything.
    pub fn only_asks(&self) -> bool {
        matches!(self.bare(), Self::Run { .. }) && !self.runs_changing_program()
    }

    /// Whether the answer may be fetched ahead, and kept until something changes.
    pub fn can_be_prefetched(&self) -> bool {
        matches!(self, Self::Inspect(_) | Self::Accounts { .. } | Self::Find(_) | Self::Identify)
    }

    /// Whether the call surely changes nothing. A program or a request may, whatever its module says.
    pub fn only_reads(&self) -> bool {
        let lists = matches!(
            self,
            Self::Walk(..)
                | Self::Glob(_)
                | Self::Measure(_)
                | Self::DescribeNetwork
                | Self::LookUp(_)
                | Self::Prefetch
                | Self::Widen(_)
                | Self::DefaultContext(..)
                | Self::ExamineArchive(_)
                | Self::FromLocal(_)
        );
        lists
            || self.can_be_prefetched()
            || matches!(self, Self::Posix(operation) if operation.only_reads())
            || matches!(self, Self::ReaderOpen(_) | Self::ReaderRead { .. } | Self::Now | Self::Survey { .. })
    }

    /// If the call waits on programs, the longest grace that any of them gets when it is stopped.
    pub fn grace(&self) -> Option<Duration> {
        self.commands().iter().map(|command| Duration::from_millis(command.grace.unwrap_or(0))).max()
    }

    /// Whether the call may leave something that lasts until its session ends.
    pub fn may_hold(&self) -> bool {
        match self {
            Self::Escorted(escorted) => {
                escorted.call.may_hold() || escorted.turn.as_ref().is_some_and(|turn| !turn.keep.is_empty())
            }
            Self::Apply(changes) | Self::Extract(_, changes) => {
                changes.iter().any(|change| matches!(change, Change::Write(write) if write.in_place_fallback))
            }
            Self::Posix(operation) => operation.may_hold(),
            call => matches!(
                call,
                Self::Scratch
                    | Self::Pack(..)
                    | Self::ReaderOpen(_)
                    | Self::ChildSpawn(_)
                    | Self::DuctOpen
                    | Self::ResponseOpen(_)
                    | Self::SocketConnect(..)
            ),
        }
    }

    /// The controller's files that the call reads, in the order that it reads them.
    pub fn sources(&self) -> Vec<u32> {
        let number = |content: &Content| match content {
            Content::Source(number) => Some(*number),
            _ => None,
        };
        match self.bare() {
            Self::Apply(changes) => changes
                .iter()
                .filter_map(|change| match change {
                    Change::Write(write) => number(&write.content),
                    _ => None,
                })
                .collect(),
            Self::Fetch(request) | Self::FetchTyped(request, _) | Self::ResponseOpen(request) => {
                request.body.iter().filter_map(number).collect()
            }
            _ => Vec::new(),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Reply {
    Done,
    Failed(Error),
    Denied(Denial),
    Cancelled,
    Inspected(#[serde(deserialize_with = "super::bounded::list")] Vec<Result<Option<Entry>, Error>>),
    Listing(Listing),
    Paths(#[serde(deserialize_with = "super::bounded::list")] Vec<Path>),
    Measured(#[serde(deserialize_with = "super::bounded::list")] Vec<Result<Usage, Error>>),
    Opened(Handle),
    Described(Handle, Box<Entry>),
    Number(u64),
    Names(#[serde(deserialize_with = "super::bounded::list")] Vec<(Path, Option<super::Kind>)>),
    Progress(super::posix::Progress),
    Bytes(#[serde(with = "serde_bytes")] Vec<u8>),
    Applied(#[serde(deserialize_with = "super::bounded::list")] Vec<Applied>),
    Stopped(Stopped),
    Path(Path),
    Ran(#[serde(deserialize_with = "super::bounded::list")] Vec<Result<Output, Error>>),
    Found(#[serde(deserialize_with = "super::bounded::list")] Vec<Option<Path>>),
    Event(Option<Event>),
    Duct(Handle, Path),
    Piece(u64, #[serde(with = "serde_bytes")] Vec<u8>),
    Fetched(Head, #[serde(with = "serde_bytes")] Vec<u8>),
    Responding(Head, Handle),
    Connected(Handle, super::Ends),
    Secured(Result<super::Secured, super::TlsFailure>),
    Transferred(super::Transferred),
    Resolved(super::Resolution),
    Accounts(
        #[serde(deserialize_with = "super::bounded::list")] Vec<Option<User>>,
        #[serde(deserialize_with = "super::bounded::list")] Vec<Option<Group>>,
    ),
    Identity(Box<Identity>),
    Network(Network),
    Findings(Box<super::Findings>),
    Time(LocalTime),
    /// A call's `Reply`, and that of each read behind it unless the agent would not answer that ahead, all encoded.
    Followed(ByteBuf, #[serde(deserialize_with = "super::bounded::list")] Vec<Option<ByteBuf>>),
    Context(Option<String>),
    Seconds(i64),
    Archive(Format, #[serde(deserialize_with = "super::bounded::list")] Vec<Member>),
}
