//! The WIT's `types`.

use serde::{Deserialize, Serialize};

/// A path on a machine. A byte that is not UTF-8 is spelled as U+10FF00 plus that byte.
pub type Path = String;
pub type Milliseconds = u64;

/// The most content, output or response that one call returns whole.
pub const WHOLE_LIMIT: usize = 256 << 20;
/// The most that one read of an open file returns.
pub const READ_LIMIT: u32 = 16 << 20;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Timestamp {
    pub seconds: i64,
    pub nanoseconds: u32,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Effect {
    Observes,
    #[default]
    Changes,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Algorithm {
    Md5,
    Sha1,
    Sha224,
    Sha256,
    Sha384,
    Sha512,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum ErrorKind {
    NotFound,
    PermissionDenied,
    AlreadyExists,
    NotEmpty,
    NotADirectory,
    IsADirectory,
    ConnectionFailed,
    TimedOut,
    TooLarge,
    Invalid,
    Other,
}

/// A failure on the machine, which the module gets to see.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub kind: ErrorKind,
    pub message: String,
    pub code: Option<i32>,
}

impl Error {
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), code: None }
    }

    /// Describes `cause` as the reason that `action`, such as "read /etc/hosts", could not be done.
    pub fn from_io(action: impl std::fmt::Display, cause: impl Into<std::io::Error>) -> Self {
        use std::io::ErrorKind as Io;
        let cause = cause.into();
        let kind = match cause.kind() {
            Io::NotFound => ErrorKind::NotFound,
            Io::PermissionDenied => ErrorKind::PermissionDenied,
            Io::AlreadyExists => ErrorKind::AlreadyExists,
            Io::DirectoryNotEmpty => ErrorKind::NotEmpty,
            Io::NotADirectory => ErrorKind::NotADirectory,
            Io::IsADirectory => ErrorKind::IsADirectory,
            Io::ConnectionRefused
            | Io::ConnectionReset
            | Io::ConnectionAborted
            | Io::HostUnreachable
            | Io::NetworkUnreachable
            | Io::NetworkDown
            | Io::AddrNotAvailable
            | Io::NotConnected
            | Io::BrokenPipe
            | Io::UnexpectedEof => ErrorKind::ConnectionFailed,
            Io::TimedOut => ErrorKind::TimedOut,
            Io::FileTooLarge => ErrorKind::TooLarge,
            Io::InvalidInput | Io::InvalidFilename => ErrorKind::Invalid,
            _ => ErrorKind::Other,
        };
        let text = cause.to_string();
        let reason = text.split(" (os error ").next().unwrap_or(&text);
        Self { kind, message: format!("Could not {action}: {reason}"), code: cause.raw_os_error() }
    }
}
