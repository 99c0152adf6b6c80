//! The WIT's `archives`. Nothing here writes by a member's name: extracting is `apply`, fed from an archive.

mod compression;
mod tar;
mod zip;

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, BufReader, BufWriter, Cursor, Read, Seek, Write};
use std::os::unix::ffi::OsStrExt;

use crate::context::Context;
use crate::halt::{Describe, Halt, Outcome, item};
use crate::protocol::{
    Algorithm, Applied, Change, Compression, Container, Entry, Error, ErrorKind, Format, Kind, Member, Query, Stopped,
};
use crate::{digest, files};

const MOST_MEMBERS: usize = 2_000_000;
const BUFFER: usize = 128 << 10;

enum Opened<'a> {
    Zip(File),
    Stream(Format, Box<dyn Read + 'a>),
}

pub(crate) fn examine(context: Context, path: &str) -> Outcome<(Format, Vec<Member>)> {
    let mut members = Vec::new();
    let mut add = |mut member: Member, content: &mut dyn Read| {
        if members.len() == MOST_MEMBERS {
            return Err(io::Error::other(format!("it has more than {MOST_MEMBERS} members")));
        }
        if member.kind == Kind::File && member.link_target.is_none() {
            let mut content = Watched(context, content).take(u64::MAX);
            member.checksum = Some(digest(Algorithm::Sha1, &mut content)?);
            member.size = u64::MAX - content.limit();
        }
        members.push(member);
        Ok(())
    };
    let (format, read) = match open(context, path)? {
        Opened::Zip(file) => {
            let format = Format { container: Container::Zip, compression: Compression::None };
            (format, zip::examine(file, context.host.umask, &mut add))
        }
        Opened::Stream(format, stream) if format.container == Container::Tar => {
            (format, tar::examine(stream, &mut add))
        }
        Opened::Stream(format, mut stream) => (format, add(Member::new(b"", Kind::File), &mut stream)),
    };
    read.map_err(|cause| unreadable(path, cause))?;
    Ok((format, members))
}

/// Only a sound archive with a feature that is not built in is `Invalid`, so that a module can turn to a program.
fn unreadable(path: &str, cause: io::Error) -> Halt {
    let is_unsupported = cause.kind() == io::ErrorKind::Unsupported;
    let error = Error::from_io(format_args!("read the archive {path}"), cause);
    Halt::Failed(match error.kind {
        _ if is_unsupported => Error { kind: ErrorKind::Invalid, ..error },
        ErrorKind::Invalid | ErrorKind::ConnectionFailed => Error { kind: ErrorKind::Other, ..error },
        _ => error,
    })
}

fn unsupported(reason: impl Into<String>) -> io::Error {
    io::Error::new(io::ErrorKind::Unsupported, reason.into())
}

pub(crate) fn extract(context: Context, path: &str, changes: &[Change]) -> Outcome<Result<Vec<Applied>, Stopped>> {
    let apply = || match open(context, path)? {
        Opened::Zip(file) => files::unpack(context, changes, &mut zip::Members::new(file).describe("read", path)?),
        Opened::Stream(_, stream) => {
            let mut archive = ::tar::Archive::new(stream);
            files::unpack(context, changes, &mut tar::Members::new(&mut archive).describe("read", path)?)
        }
    };
    Ok(item(apply())?.unwrap_or_else(|error| Err(Stopped { index: 0, error, rejection: None })))
}

pub(crate) fn pack(context: Context, format: Format, members: &[(String, String)]) -> Outcome<String> {
    let details = crate::protocol::Details { follow: format.container != Container::Tar, ..Default::default() };
    let queries: Vec<_> =
        members.iter().map(|(path, _)| Query { path: path.clone(), details, checksum: None }).collect();
    let entries = files::inspect(context, &queries)?;
    let (file, path) = crate::context::scratch_file(context)?;
    let compressor = compression::Compressor::new(context, format.compression, file)?;
    let output = BufWriter::with_capacity(BUFFER, compressor);
    let mut packer = match format.container {
        Container::Tar => Packer::Tar(::tar::Builder::new(output)),
        Container::Zip => Packer::Zip(rawzip::ZipArchiveWriter::new(output)),
        Container::Bare => Packer::Bare(output),
    };
    for ((path, name), entry) in members.iter().zip(entries) {
        context.check()?;
        let entry = entry.map_err(Halt::Failed)?.ok_or(io::ErrorKind::NotFound).describe("pack", path)?;
        let mut content: Box<dyn Read> = match entry.kind {
            Kind::File => Box::new(Watched(context, files::open(context, path)?)),
            _ => Box::new(io::empty()),
        };
        packer.add(&entry, &playbox_spelling::text_path(name).into_os_string(), &mut content).describe("pack", path)?;
    }
    let finish = |output: BufWriter<compression::Compressor>| output.into_inner()?.finish();
    packer.finish().and_then(finish).describe("write", "the archive")?;
    Ok(path)
}

enum Packer<Output: Write> {
    Tar(::tar::Builder<Output>),
    Zip(rawzip::ZipArchiveWriter<Output>),
    Bare(Output),
}

impl<Output: Write> Packer<Output> {
    fn add(&mut self, entry: &Entry, name: &OsStr, content: &mut dyn Read) -> io::Result<()> {
        match self {
            Self::Tar(archive) => tar::add(archive, entry, name, content),
            Self::Zip(archive) => zip::add(archive, entry, name, content),
            Self::Bare(output) => io::copy(content, output).map(drop),
        }
    }

    fn finish(self) -> io::Result<Output> {
        match self {
            Self::Tar(archive) => archive.into_inner(),
            Self::Zip(archive) => archive.finish().map_err(io::Error::other),
            Self::Bare(output) => Ok(output),
        }
    }
}

fn open<'a>(context: Context<'a>, path: &str) -> Outcome<Opened<'a>> {
    let mut file = files::open(context, path)?;
    let start = head(&mut file).and_then(|start| file.rewind().map(|()| start)).describe("read", path)?;
    let compression = if tar::is_header(&start) { Compression::None } else { compression::detect(&start) };
    // A zip archive is found from its end, since it may begin with a program that extracts it.
    if compression == Compression::None && !tar::is_header(&start) && zip::is_archive(&file) {
        return Ok(Opened::Zip(file));
    }
    file.rewind().describe("read", path)?;
    let mut stream =
        BufReader::with_capacity(BUFFER, Watched(context, compression::decompress(context, compression, file)?));
    let start = head(&mut stream).map_err(|cause| unreadable(path, cause))?;
    let container = if tar::is_header(&start) { Container::Tar } else { Container::Bare };
    Ok(Opened::Stream(Format { container, compression }, Box::new(Cursor::new(start).chain(stream))))
}

fn head(reader: &mut impl Read) -> io::Result<Vec<u8>> {
    let mut start = Vec::new();
    reader.take(tar::BLOCK as u64).read_to_end(&mut start)?;
    Ok(start)
}

/// Stops reading once the call is cancelled.
struct Watched<'a, Inner>(Context<'a>, Inner);

impl<Inner: Read> Read for Watched<'_, Inner> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.check().map_err(|_| io::Error::other("the task was cancelled"))?;
        self.1.read(buffer)
    }
}

/// Takes one member, with its content.
type Visit<'a> = &'a mut dyn FnMut(Member, &mut dyn Read) -> io::Result<()>;

impl Member {
    fn new(name: &[u8], kind: Kind) -> Self {
        Self {
            name: text(name),
            kind,
            mode: 0,
            uid: 0,
            gid: 0,
            owner: None,
            group: None,
            size: 0,
            modified: 0,
            link_target: None,
            special_device: 0,
            checksum: None,
        }
    }
}

fn text(bytes: &[u8]) -> String {
    playbox_spelling::path_text(OsStr::from_bytes(bytes))
}
