//! The controller's files, as they arrive piece by piece during a call.

use std::io::{self, Cursor, Read};
use std::sync::mpsc::{Receiver, RecvTimeoutError};

use super::wire::{PIECE, Piece};
use crate::{Cancel, Sources};

pub(super) struct Arriving<'a> {
    pieces: Receiver<Piece>,
    cancel: &'a Cancel,
    /// Tells the controller how much more it may send.
    credit: &'a dyn Fn(u32),
    used: usize,
    /// What is left of the last piece, or `None` between sources.
    current: Option<Cursor<Vec<u8>>>,
}

impl<'a> Arriving<'a> {
    pub fn new(pieces: Receiver<Piece>, cancel: &'a Cancel, credit: &'a dyn Fn(u32)) -> Self {
        Self { pieces, cancel, credit, used: 0, current: None }
    }

    fn next(&mut self) -> io::Result<Piece> {
        let piece = loop {
            self.cancel.check().map_err(io::Error::other)?;
            match self.pieces.recv_timeout(self.cancel.tick()) {
                Err(RecvTimeoutError::Timeout) => {}
                received => break received.map_err(io::Error::other)?,
            }
        };
        self.used += piece.weight();
        if self.used >= PIECE {
            (self.credit)(std::mem::take(&mut self.used) as u32);
        }
        if let Piece::Failed(reason) = piece { Err(io::Error::other(reason)) } else { Ok(piece) }
    }
}

impl Sources for Arriving<'_> {
    fn open(&mut self, _: u32) -> io::Result<(Box<dyn Read + '_>, Option<u64>)> {
        loop {
            if let Piece::Start(length) = self.next()? {
                self.current = Some(Cursor::default());
                return Ok((Box::new(self), length));
            }
        }
    }
}

impl Read for Arriving<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(current) = &mut self.current {
            let count = current.read(buffer)?;
            if count > 0 || buffer.is_empty() {
                return Ok(count);
            }
            self.current = match self.next()? {
                Piece::Data(bytes) => Some(Cursor::new(bytes)),
                Piece::End => None,
                Piece::Start(_) | Piece::Failed(_) => return Err(io::ErrorKind::InvalidData.into()),
            };
        }
        Ok(0)
    }
}
