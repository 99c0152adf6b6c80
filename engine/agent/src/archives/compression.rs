//! The compression around an archive. Gzip is built in. The rest would double the agent's size, and
//! are left to the machine's own programs.

use std::fs::File;
use std::io::{self, BufRead, BufReader, PipeReader, PipeWriter, Read, Write};
use std::os::fd::{AsFd, BorrowedFd};

use flate2::bufread::GzDecoder;
use flate2::write::GzEncoder;

use crate::context::Context;
use crate::halt::{Describe, Outcome, fail};
use crate::process::{Launch, Process, search_in};
use crate::protocol::{Compression, ErrorKind};
use crate::wait::Deadline;

pub fn detect(start: &[u8]) -> Compression {
    match start {
        [0x1f, 0x8b, ..] => Compression::Gzip,
        [b'B', b'Z', b'h', b'1'..=b'9', ..] => Compression::Bzip2,
        [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => Compression::Xz,
        [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Compression::Zstd,
        _ => Compression::None,
    }
}

pub fn decompress(context: Context, compression: Compression, file: File) -> Outcome<Box<dyn Read>> {
    Ok(match compression {
        Compression::None => Box::new(file),
        Compression::Gzip => Box::new(Gunzip(Some(GzDecoder::new(BufReader::with_capacity(super::BUFFER, file))))),
        _ => {
            let (reader, writer) = io::pipe().describe("create", "a pipe")?;
            Box::new(Decompressing(reader, Filter::start(context, compression, "-dc", [file.as_fd(), writer.as_fd()])?))
        }
    })
}

/// One member after another, as `gzip` reads them. It is `None` after the last.
struct Gunzip(Option<GzDecoder<BufReader<File>>>);

impl Read for Gunzip {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(member) = &mut self.0 {
            let count = member.read(buffer)?;
            if count > 0 || buffer.is_empty() {
                return Ok(count);
            }
            let has_more = has_another_member(member.get_mut())?;
            self.0 = self.0.take().filter(|_| has_more).map(|member| GzDecoder::new(member.into_inner()));
        }
        Ok(0)
    }
}

/// Zeros may fill the file up to a block. Anything else could be a damaged member, so it is not passed over.
fn has_another_member(rest: &mut impl BufRead) -> io::Result<bool> {
    if rest.fill_buf()?.first() == Some(&0x1f) {
        return Ok(true);
    }
    match rest.bytes().find(|byte| !matches!(byte, Ok(0))).transpose()? {
        Some(_) => Err(io::Error::other("it has trailing garbage after its gzip data")),
        None => Ok(false),
    }
}

struct Decompressing(PipeReader, Filter);

impl Read for Decompressing {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.0.read(buffer)? {
            0 if !buffer.is_empty() => self.1.wait().map(|()| 0),
            count => Ok(count),
        }
    }
}

pub enum Compressor {
    None(File),
    Gzip(Box<GzEncoder<File>>),
    Program(PipeWriter, Filter),
}

impl Compressor {
    pub fn new(context: Context, compression: Compression, file: File) -> Outcome<Self> {
        Ok(match compression {
            Compression::None => Self::None(file),
            Compression::Gzip => Self::Gzip(Box::new(GzEncoder::new(file, flate2::Compression::default()))),
            _ => {
                let (reader, writer) = io::pipe().describe("create", "a pipe")?;
                Self::Program(writer, Filter::start(context, compression, "-c", [reader.as_fd(), file.as_fd()])?)
            }
        })
    }

    pub fn finish(self) -> io::Result<()> {
        match self {
            Self::None(_) => Ok(()),
            Self::Gzip(encoder) => encoder.finish().map(drop),
            Self::Program(input, mut filter) => {
                drop(input);
                filter.wait()
            }
        }
    }
}

impl Write for Compressor {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self {
            Self::None(file) => file.write(bytes),
            Self::Gzip(encoder) => encoder.write(bytes),
            Self::Program(input, _) => input.write(bytes),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// A running compression program. Dropping it stops the program.
pub struct Filter {
    name: &'static str,
    process: Process,
    errors: PipeReader,
}

impl Filter {
    fn start(
        context: Context,
        compression: Compression,
        flags: &str,
        [input, output]: [BorrowedFd; 2],
    ) -> Outcome<Self> {
        let name = match compression {
            Compression::Bzip2 => "bzip2",
            Compression::Xz => "xz",
            _ => "zstd",
        };
        let Some(program) = search_in(context.variable("PATH"), &context.host.directory, name) else {
            return fail(ErrorKind::NotFound, format!("The archive needs the program {name}, which the host lacks"));
        };
        let (errors, their_errors) = io::pipe().describe("create", "a pipe")?;
        // It is read only after the program's end, so it must stall neither side.
        for end in [errors.as_fd(), their_errors.as_fd()] {
            rustix::io::ioctl_fionbio(end, true).describe("create", "a pipe")?;
        }
        let launch =
            Launch { program, arguments: vec![name.into(), flags.into()], environment: Vec::new(), directory: None };
        Ok(Self { name, errors, process: launch.start([input, output, their_errors.as_fd()]).describe("run", name)? })
    }

    fn wait(&mut self) -> io::Result<()> {
        match self.process.wait(Deadline::NEVER) {
            Some(0) => Ok(()),
            status => {
                let mut said = Vec::new();
                let _ = self.errors.read_to_end(&mut said);
                let (status, said) = (status.unwrap_or(-1), super::text(said.trim_ascii()));
                Err(io::Error::other(format!("{} failed with status {status}: {said}", self.name)))
            }
        }
    }
}

impl Drop for Filter {
    fn drop(&mut self) {
        self.process.terminate();
    }
}
