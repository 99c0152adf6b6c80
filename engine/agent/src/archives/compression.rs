//! The compression around an archive. Gzip is built in. The rest would double the agent's size, and
//! are left to the machine's own programs.

use std::fs::File;
use std::io::{self, PipeReader, PipeWriter, Read, Write};
use std::os::fd::{AsFd, BorrowedFd};

use flate2::read::MultiGzDecoder;
use flate2::write::GzEncoder;

use crate::halt::{Describe, Outcome, fail};
use crate::process::{Launch, Process, search_in};
use crate::protocol::{Compression, ErrorKind};
use crate::session::Context;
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
        Compression::Gzip => Box::new(MultiGzDecoder::new(file)),
        _ => {
            let (reader, writer) = io::pipe().describe("create", "a pipe")?;
            Box::new(Decompressing(reader, Filter::start(context, compression, "-dc", [file.as_fd(), writer.as_fd()])?))
        }
    })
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
        let Some(program) = search_in(context.variable("PATH"), &context.agent.directory, name) else {
            return fail(ErrorKind::NotFound, format!("The archive needs the program {name}, which the host lacks"));
        };
        let silence = File::options().write(true).open("/dev/null").describe("open", "/dev/null")?;
        let launch =
            Launch { program, arguments: vec![name.into(), flags.into()], environment: Vec::new(), directory: None };
        Ok(Self { name, process: launch.start([input, output, silence.as_fd()]).describe("run", name)? })
    }

    fn wait(&mut self) -> io::Result<()> {
        match self.process.wait(Deadline::NEVER) {
            Some(0) => Ok(()),
            status => Err(io::Error::other(format!("{} failed with status {}", self.name, status.unwrap_or(-1)))),
        }
    }
}

impl Drop for Filter {
    fn drop(&mut self) {
        self.process.terminate();
    }
}
