//! The messages between the controller and its agents, and the frames that carry them.
//!
//! A frame is two fixed bytes, a route, a length and a message in postcard. Route 0 is the agent at
//! the other end, and the rest are agents that it started for `become`.

use std::io::{self, Read};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Stall, job};
use crate::protocol::{Become, Call, Error, Event, Freshness, Info, Reply, SessionSettings};

pub type Route = u16;

const MAGIC: [u8; 2] = [0xb0, 0x78];
const HEADER: usize = 8;
/// The longest message.
pub const FRAME_LIMIT: usize = 576 << 20;
/// How much of a call's sources may be on its way before the agent has used it.
pub const WINDOW: usize = 8 << 20;
/// The most of a source that one frame carries.
pub const PIECE: usize = 256 << 10;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum ToAgent {
    Begin {
        session: u32,
        settings: SessionSettings,
    },
    Call {
        id: u32,
        session: u32,
        call: Call,
        /// When the agent cancels it by itself, so that a time limit holds without the controller.
        limit: Option<Duration>,
    },
    Piece {
        id: u32,
        piece: Piece,
    },
    Cancel {
        id: u32,
    },
    End {
        session: u32,
    },
    /// Asks about the `async` job whose file this is.
    Job {
        id: u32,
        session: u32,
        file: String,
        request: job::Request,
    },
    Ping,
    /// Starts another agent, which `route` then leads to.
    Become {
        id: u32,
        route: Route,
        escalation: Become,
        patience: Duration,
    },
    /// The same with no answer, so that calls can follow at once. Unless the agent is like `info`, they are `Outdated`.
    BecomeAgain {
        route: Route,
        escalation: Become,
        patience: Duration,
        info: Box<Info>,
    },
    /// Comes to a login's agent before a session begins behind it. Unless it is this fresh, those calls are `Outdated`.
    Vouch {
        session: u32,
        freshness: Freshness,
    },
    /// Ends the agent on a route before anything more is read.
    Dismiss(Route),
    /// Has the agent stop its programs, clean up and end.
    Leave,
    /// Comes first. With `None`, nobody will come back for the agent once its input ends.
    Await(Option<Patience>),
    /// Comes first and alone, to a new agent: has it pass its input and output to the one that gave `key`.
    Resume {
        key: Key,
        received: u64,
    },
    /// This many bytes have arrived since the hello, and need not be kept.
    Received(u64),
}

/// How long an agent waits for its controller.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Patience {
    /// After its input ends.
    pub absence: Duration,
    /// While its input is open, and nothing comes.
    pub silence: Duration,
    /// Whether a cut is known to close the output too, so that an input which ends alone means a dead controller.
    pub cut_closes_output: bool,
}

/// Where an agent waits, and the proof of being the run that started it.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Key {
    pub name: [u8; 16],
    pub secret: [u8; 16],
}

impl std::fmt::Debug for Key {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("********")
    }
}

/// Part of a call's sources, which follow each other in the call's order.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Piece {
    /// With its length, if that is known.
    Start(Option<u64>),
    Data(#[serde(with = "serde_bytes")] Vec<u8>),
    End,
    Failed(String),
}

impl Piece {
    /// How much of the window it takes up.
    pub fn weight(&self) -> usize {
        64 + if let Self::Data(bytes) = self { bytes.len() } else { 0 }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum FromAgent {
    /// Comes first.
    Hello(Info),
    To {
        id: u32,
        message: Message,
    },
    Pong,
    /// The agent on this route has ended, with these last words.
    Gone(String),
    /// Follows the hello, if the agent can be resumed.
    Key(Key),
    /// Answers `Resume` with how many bytes had arrived, or with `None` if that agent is gone. It is not counted.
    Resumed(Option<u64>),
    /// As in `ToAgent`.
    Received(u64),
}

/// What the caller of one call is told.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Message {
    Reply(Reply),
    Live(Event),
    /// This much of the window is free again.
    Credit(u32),
    Became(Result<Info, Stall>),
    Job(Result<job::Report, Error>),
    /// The agent is not as fresh as the session asks, or not the one that was expected. Nothing has been done.
    Outdated(Culprit),
}

/// Which agent is out of date.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Culprit {
    Called,
    /// The one that started it.
    Login,
}

/// Adds a frame to `bytes`, unless the message is too long for one.
pub fn encode(bytes: &mut Vec<u8>, route: Route, message: &impl Serialize) -> io::Result<()> {
    let start = bytes.len();
    bytes.extend([0; HEADER]);
    let encoded = postcard::to_io(message, &mut *bytes).map(drop);
    let length = bytes.len() - start - HEADER;
    if encoded.is_err() || length > FRAME_LIMIT {
        bytes.truncate(start);
        return Err(io::ErrorKind::FileTooLarge.into());
    }
    bytes[start..start + HEADER].copy_from_slice(&header(route, length));
    Ok(())
}

/// The frame of a message that is known to be short.
pub fn frame(route: Route, message: &impl Serialize) -> Vec<u8> {
    let mut bytes = Vec::new();
    let _ = encode(&mut bytes, route, message);
    bytes
}

/// A frame around a message that is already encoded.
pub(super) fn reframe(route: Route, message: &[u8]) -> Vec<u8> {
    [&header(route, message.len()), message].concat()
}

fn header(route: Route, length: usize) -> [u8; HEADER] {
    let (route, length) = (route.to_le_bytes(), (length as u32).to_le_bytes());
    [MAGIC[0], MAGIC[1], route[0], route[1], length[0], length[1], length[2], length[3]]
}

/// Bytes that have arrived. It grows with what really arrives, never with what a header claims.
#[derive(Default)]
pub struct Inbox {
    bytes: Vec<u8>,
    start: usize,
    end: usize,
}

impl Inbox {
    /// Reads once, and says how much came.
    pub fn fill(&mut self, mut source: impl Read) -> io::Result<usize> {
        const SMALLEST: usize = 16 << 10;
        if self.start == self.end {
            (self.start, self.end) = (0, 0);
            if self.bytes.len() > 4 * PIECE {
                self.bytes = Vec::new();
            }
        }
        if self.end == self.bytes.len() {
            self.bytes.copy_within(self.start..self.end, 0);
            (self.start, self.end) = (0, self.end - self.start);
            let wanted = (self.end + self.end.min(64 << 20)).max(SMALLEST);
            self.bytes.resize(self.bytes.len().max(wanted), 0);
        }
        let count = source.read(&mut self.bytes[self.end..])?;
        self.end += count;
        Ok(count)
    }

    /// Moves the unread bytes of `other` behind its own, and says how many they were.
    pub fn absorb(&mut self, other: &mut Self) -> usize {
        let bytes = other.take(other.unread().len());
        self.bytes.truncate(self.end);
        self.bytes.extend_from_slice(bytes);
        self.end = self.bytes.len();
        bytes.len()
    }

    pub fn unread(&self) -> &[u8] {
        &self.bytes[self.start..self.end]
    }

    /// Takes the first `count` unread bytes.
    pub fn take(&mut self, count: usize) -> &[u8] {
        self.start += count;
        &self.bytes[self.start - count..self.start]
    }

    /// Takes the next frame, if it is all here.
    pub fn frame(&mut self) -> io::Result<Option<(Route, &[u8])>> {
        let Some(&header) = self.unread().first_chunk::<HEADER>() else { return Ok(None) };
        let length = u32::from_le_bytes([header[4], header[5], header[6], header[7]]) as usize;
        if header[..2] != MAGIC {
            return Err(io::Error::new(io::ErrorKind::InvalidData, "it sent something that is not playbox's protocol"));
        }
        if length > FRAME_LIMIT {
            return Err(io::Error::new(io::ErrorKind::InvalidData, "it sent a message that is too large"));
        }
        if self.unread().len() < HEADER + length {
            return Ok(None);
        }
        Ok(Some((Route::from_le_bytes([header[2], header[3]]), &self.take(HEADER + length)[HEADER..])))
    }

    /// Takes and decodes the next frame, and gives its size too.
    pub fn message<T: serde::de::DeserializeOwned>(&mut self) -> io::Result<Option<(Route, T, usize)>> {
        let Some((route, bytes)) = self.frame()? else { return Ok(None) };
        let garbled = |_| io::Error::new(io::ErrorKind::InvalidData, "it sent a message that cannot be decoded");
        Ok(Some((route, crate::protocol::decode(bytes).map_err(garbled)?, bytes.len())))
    }
}
