//! Only Linux has abstract sockets. Elsewhere an agent ends with its connection.

use std::fs::File;
use std::io;
use std::os::fd::{AsFd, BorrowedFd};

use super::line::Visit;
use super::wire::Key;

pub(super) struct Door {
    never: std::convert::Infallible,
    pub key: Key,
}

impl Door {
    pub fn open() -> io::Result<Self> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub fn admit(&self) -> Option<Visit> {
        match self.never {}
    }
}

impl AsFd for Door {
    fn as_fd(&self) -> BorrowedFd<'_> {
        match self.never {}
    }
}

pub(super) fn usher(_: &Key, _: u64, _: [&File; 2]) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}
