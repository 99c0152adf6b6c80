//! `compression.*`: bzip2 and xz, which the interpreter lacks. They have no effects, so any code may use them.

use std::collections::HashMap;
use std::io::{self, Write};

use bzip2::write::BzEncoder;
use lzma_rust2::{Action, CheckType, LzmaOptions, LzmaStream, LzmaWriter, Status, XzOptions, XzStream, XzWriter};
use serde::Deserialize;
use serde_json::json;

use super::Message;
use crate::Stop;

/// Their memory is the engine's, so it has limits of its own.
const MOST_STREAMS: usize = 4;
const LARGEST_DICTIONARY: u32 = 64 << 20;
const MOST_KIBIBYTES: u32 = 2 * (LARGEST_DICTIONARY >> 10);
const LARGEST_PIECE: usize = 1 << 20;

/// By the number that the guest gave each.
#[derive(Default)]
pub(super) struct Streams(HashMap<u64, Stream>);

enum Stream {
    FromBzip2(bzip2::Decompress),
    FromXz(Box<XzStream>),
    FromLzma(Box<LzmaStream>),
    ToBzip2(BzEncoder<Vec<u8>>),
    ToXz(Box<XzWriter<Vec<u8>>>),
    ToLzma(Box<LzmaWriter<Vec<u8>>>),
}

#[derive(Deserialize)]
struct Request {
    stream: u64,
    #[serde(default)]
    start: Option<Start>,
    /// No more is to be compressed.
    #[serde(default)]
    finish: bool,
}

#[derive(Deserialize)]
struct Start {
    format: Format,
    /// Without one, it decompresses.
    level: Option<u32>,
    /// As xz numbers them.
    check: Option<u8>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Format {
    Bzip2,
    Xz,
    Lzma,
}

struct Step {
    output: Vec<u8>,
    /// How much of the input it used. At the end, that can be less than nothing.
    used: i64,
    has_ended: bool,
}

impl Streams {
    pub fn answer(&mut self, call: &str, request: &Message) -> Result<Message, Stop> {
        let Request { stream: number, start, finish } = request.fields()?;
        let known = self.0.remove(&number);
        if call == "compression.close" {
            return Ok(Message::default());
        }
        if self.0.len() >= MOST_STREAMS || request.body.len() > LARGEST_PIECE {
            return Err(Stop::Trapped(format!("it has more than {MOST_STREAMS} bzip2 or xz streams open at once")));
        }
        let stream = known.map(Ok).or(start.map(Stream::new));
        let stream = stream.ok_or_else(|| Stop::Trapped("it used a bzip2 or xz stream that has ended".into()))?;
        let stepped = stream.and_then(|mut stream| {
            let mut step = stream.step(&request.body)?;
            match finish {
                true => step.output.extend(stream.finish()?),
                false if step.has_ended => {}
                false => drop(self.0.insert(number, stream)),
            }
            Ok(step)
        });
        Ok(match stepped {
            Ok(step) => Message::of(json!({ "used": step.used, "has_ended": step.has_ended })).with(step.output),
            Err(error) => Message::of(json!({ "invalid": error.to_string() })),
        })
    }
}

impl Stream {
    fn new(Start { format, level, check }: Start) -> io::Result<Self> {
        Ok(match (format, level.map(|level| level.min(9))) {
            (Format::Bzip2, None) => Self::FromBzip2(bzip2::Decompress::new(false)),
            (Format::Xz, None) => Self::FromXz(XzStream::new_mem_limit(false, MOST_KIBIBYTES).into()),
            (Format::Lzma, None) => Self::FromLzma(LzmaStream::new_mem_limit(MOST_KIBIBYTES, None).into()),
            (Format::Bzip2, Some(level)) => {
                Self::ToBzip2(BzEncoder::new(Vec::new(), bzip2::Compression::new(level.max(1))))
            }
            // The levels above 6 differ only in their dictionaries, and would take up to 700 MiB.
            (Format::Xz, Some(level)) => {
                let mut options = XzOptions::with_preset(level.min(6));
                options.set_check_sum_type(match check {
                    Some(0) => CheckType::None,
                    Some(1) => CheckType::Crc32,
                    Some(10) => CheckType::Sha256,
                    _ => CheckType::Crc64,
                });
                Self::ToXz(XzWriter::new(Vec::new(), options)?.into())
            }
            (Format::Lzma, Some(level)) => {
                let options = LzmaOptions::with_preset(level.min(6));
                Self::ToLzma(LzmaWriter::new_use_header(Vec::new(), &options, None)?.into())
            }
        })
    }

    fn step(&mut self, input: &[u8]) -> io::Result<Step> {
        let written =
            |output: &mut Vec<u8>| Step { output: std::mem::take(output), used: input.len() as i64, has_ended: false };
        let mut output = Vec::new();
        let mut room = || output.resize(LARGEST_PIECE, 0);
        let (result, surplus) = match self {
            Self::ToBzip2(encoder) => return encoder.write_all(input).map(|()| written(encoder.get_mut())),
            Self::ToXz(encoder) => return encoder.write_all(input).map(|()| written(encoder.inner_mut())),
            Self::ToLzma(encoder) => return encoder.write_all(input).map(|()| written(encoder.inner_mut())),
            Self::FromBzip2(decoder) => {
                let (mut output, before) = (Vec::with_capacity(LARGEST_PIECE), decoder.total_in());
                let status = decoder.decompress_vec(input, &mut output).map_err(io::Error::other)?;
                let used = (decoder.total_in() - before) as i64;
                return Ok(Step { output, used, has_ended: status == bzip2::Status::StreamEnd });
            }
            Self::FromXz(decoder) => {
                room();
                (decoder.process(input, &mut output, Action::Run)?, 0)
            }
            Self::FromLzma(decoder) => {
                room();
                (decoder.process(input, &mut output, Action::Run)?, decoder.unused_input().len())
            }
        };
        output.truncate(result.bytes_produced);
        let used = result.bytes_consumed as i64 - surplus as i64;
        Ok(Step { output, used, has_ended: result.status == Status::StreamEnd })
    }

    fn finish(self) -> io::Result<Vec<u8>> {
        match self {
            Self::ToBzip2(encoder) => encoder.finish(),
            Self::ToXz(encoder) => encoder.finish(),
            Self::ToLzma(encoder) => encoder.finish(),
            _ => Ok(Vec::new()),
        }
    }
}
