//! `sources`, and the streams that carry files between the controller and the machine, outside Wasm memory.

use std::cell::RefCell;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

use playbox_transport::protocol::{self, READ_LIMIT};
use playbox_transport::{Download, Failure};

use super::convert::Convert;
use super::live::metered;
use super::wit::sources::{self, Description, Source, SourceFile};
use super::{Answer, Gate, ended};
use crate::Stop;
use crate::sources::unreadable;

impl sources::Host for Gate {
    fn describe(&mut self, source: Source, follow: bool) -> Answer<Description> {
        let described = self.sources.describe(&source, follow, &*self.task.project, &self.task.sandbox.0.checksums);
        Ok(described.map_err(Convert::convert))
    }

    fn read(&mut self, file: SourceFile, offset: u64, length: u32) -> Answer<Vec<u8>> {
        let read = self.sources.open(&file, &*self.task.project).and_then(|mut opened| {
            let mut bytes = Vec::new();
            let start = opened.stream.seek(SeekFrom::Start(offset));
            let end = start.and_then(|_| opened.stream.take(length.min(READ_LIMIT).into()).read_to_end(&mut bytes));
            end.map(|_| bytes).map_err(unreadable(Path::new(&file.member)))
        });
        Ok(read.map_err(Convert::convert))
    }
}

pub(super) enum Feed {
    Source(SourceFile),
    /// A file on the task's machine, for the controller.
    Download(String),
    /// An archive's member, in a call that has no archive.
    Nothing,
}

/// The content that one call streams.
pub(super) struct Streams<'a> {
    gate: &'a Gate,
    feeds: Vec<Feed>,
    /// What ended a download. The receiver only sees a failed read, but it must end the task.
    failure: RefCell<Option<Failure>>,
}

impl<'a> Streams<'a> {
    pub fn new(gate: &'a Gate) -> Self {
        Self { gate, feeds: Vec::new(), failure: RefCell::default() }
    }

    pub fn feed(&mut self, feed: Feed) -> protocol::Content {
        self.feeds.push(feed);
        protocol::Content::Source(self.feeds.len() as u32 - 1)
    }

    pub fn finish(self) -> Result<(), Stop> {
        self.failure.into_inner().map_or(Ok(()), |failure| Err(ended("files.reader.open")(failure)))
    }

    fn note(&self, failure: Failure) -> io::Error {
        let error = io::Error::other(failure.to_string());
        self.failure.replace(Some(failure));
        error
    }
}

impl playbox_transport::Sources for Streams<'_> {
    fn open(&mut self, number: u32) -> io::Result<(Box<dyn Read + '_>, Option<u64>)> {
        let observer = self.gate.task.observer.as_deref();
        match self.feeds.get(number as usize).ok_or(io::ErrorKind::NotFound)? {
            Feed::Source(file) => {
                let opened = self.gate.sources.open(file, &*self.gate.task.project).map_err(io::Error::other)?;
                Ok((metered(opened.stream, Some(opened.size), observer), Some(opened.size)))
            }
            Feed::Nothing => Err(io::Error::other("only `archives.extract` can read a member of an archive")),
            Feed::Download(path) => {
                let answer = self.gate.machine.download(path.clone()).map_err(|failure| self.note(failure))?;
                let download = Watched { download: answer.map_err(io::Error::other)?, streams: self };
                Ok((metered(download, None, observer), None))
            }
        }
    }
}

struct Watched<'a> {
    download: Download<'a>,
    streams: &'a Streams<'a>,
}

impl Read for Watched<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.download
            .read(buffer)
            .map_err(|error| error.downcast().map_or_else(|error| error, |failure| self.streams.note(failure)))
    }
}
