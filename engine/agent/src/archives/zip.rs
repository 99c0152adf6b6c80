//! Reading and writing zip archives.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Read, Write};
use std::os::unix::ffi::OsStrExt;

use flate2::read::DeflateDecoder;
use flate2::write::DeflateEncoder;
use rawzip::path::EntryPath;
use rawzip::time::{UtcDateTime, ZipDateTimeKind};
use rawzip::{
    CompressionMethod, CreatorSystem, FileReader, RECOMMENDED_BUFFER_SIZE, ZipArchive, ZipArchiveEntryWayfinder,
    ZipArchiveWriter, ZipFileHeaderRecord,
};

use super::{Visit, text, unsupported};
use crate::protocol::{Entry, Kind, Member};
use crate::{Sources, system};

const LONGEST_LINK: u64 = 4096;

pub fn is_archive(file: &File) -> bool {
    file.try_clone().is_ok_and(|file| ZipArchive::from_file(file, &mut vec![0; RECOMMENDED_BUFFER_SIZE]).is_ok())
}

pub fn examine(file: File, umask: u32, visit: Visit) -> io::Result<()> {
    let mut described = Vec::new();
    let mut members = Members::read(file, |record| described.push(describe(record, umask)))?;
    for (number, mut member) in (0..).zip(described) {
        let (mut content, _) = members.open(number)?;
        if member.kind == Kind::Symlink {
            let mut target = Vec::new();
            content.by_ref().take(LONGEST_LINK).read_to_end(&mut target)?;
            member.link_target = Some(text(&target));
        }
        visit(member, &mut content)?;
    }
    Ok(())
}

fn describe(record: &ZipFileHeaderRecord, umask: u32) -> Member {
    let mode = record.external_attributes() >> 16;
    let from_unix = record.version_made_by().creator_system() == CreatorSystem::UNIX;
    let mut name = record.file_path().as_bytes().to_vec();
    // Some Windows programs put their own separator in names.
    if !from_unix && !name.contains(&b'/') {
        name.iter_mut().filter(|byte| **byte == b'\\').for_each(|byte| *byte = b'/');
    }
    let (kind, widest) = match () {
        () if name.ends_with(b"/") => (Kind::Directory, 0o777),
        () if from_unix && record.mode().is_symlink() => (Kind::Symlink, 0o777),
        () => (Kind::File, 0o666),
    };
    let modified = match record.last_modified() {
        ZipDateTimeKind::Utc(time) => time.to_unix(),
        time => {
            let (year, month, day) = (time.year(), time.month(), time.day());
            let local = UtcDateTime::from_components(year, month, day, time.hour(), time.minute(), time.second(), 0);
            system::from_local(local.map_or(0, |local| local.to_unix()))
        }
    };
    let mode = if from_unix && mode != 0 { mode & 0o7777 } else { widest & !umask };
    Member { mode, modified, ..Member::new(&name, kind) }
}

pub struct Members {
    archive: ZipArchive<FileReader>,
    places: Vec<(ZipArchiveEntryWayfinder, CompressionMethod)>,
}

impl Members {
    pub fn new(file: File) -> io::Result<Self> {
        Self::read(file, |_| ())
    }

    fn read(file: File, mut visit: impl FnMut(&ZipFileHeaderRecord)) -> io::Result<Self> {
        let mut buffer = vec![0; RECOMMENDED_BUFFER_SIZE];
        // Members that overlap can make a small archive unpack without end.
        let mut room = file.metadata()?.len();
        let archive = ZipArchive::from_file(file, &mut buffer).map_err(io::Error::other)?;
        let (mut records, mut places) = (archive.entries(&mut buffer), Vec::new());
        while let Some(record) = records.next_entry().map_err(io::Error::other)? {
            if record.flags().is_encrypted() {
                return Err(unsupported("it is encrypted"));
            }
            room = room
                .checked_sub(record.compressed_size_hint())
                .ok_or_else(|| io::Error::other("its members overlap"))?;
            visit(&record);
            places.push((record.wayfinder(), record.compression_method()));
        }
        Ok(Self { archive, places })
    }
}

impl Sources for Members {
    fn open(&mut self, number: u32) -> io::Result<(Box<dyn Read + '_>, Option<u64>)> {
        let &(place, method) = self.places.get(number as usize).ok_or(io::ErrorKind::NotFound)?;
        let entry = self.archive.get_entry(place).map_err(io::Error::other)?;
        let reader: Box<dyn Read> = match method {
            CompressionMethod::STORE => Box::new(entry.verifying_reader(entry.reader())),
            CompressionMethod::DEFLATE => Box::new(entry.verifying_reader(DeflateDecoder::new(entry.reader()))),
            other => {
                return Err(unsupported(format!("playbox reads stored and deflated members, but not {other}")));
            }
        };
        Ok((reader, Some(place.uncompressed_size_hint())))
    }
}

/// Only files and folders go in a zip archive.
pub fn add(
    archive: &mut ZipArchiveWriter<impl Write>,
    entry: &Entry,
    name: &OsStr,
    content: &mut dyn Read,
) -> io::Result<()> {
    let modified = UtcDateTime::from_unix(entry.modified.seconds);
    let path = |ending: &str| match String::from_utf8([name.as_bytes(), ending.as_bytes()].concat()) {
        Ok(name) => EntryPath::conformant(name),
        Err(other) => EntryPath::verbatim(other.into_bytes()),
    };
    let mut write = || -> Result<(), rawzip::Error> {
        if entry.kind == Kind::Directory {
            archive.new_dir(path("/")).last_modified(modified).unix_permissions(0o040_000 | entry.mode).create()?;
        } else if entry.kind == Kind::File {
            let file = archive.new_file(path("")).last_modified(modified).unix_permissions(0o100_000 | entry.mode);
            let (mut member, settings) = file.compression_method(CompressionMethod::DEFLATE).start()?;
            let mut writer = settings.wrap(DeflateEncoder::new(&mut member, flate2::Compression::default()));
            io::copy(content, &mut writer)?;
            let (encoder, descriptor) = writer.finish()?;
            encoder.finish()?;
            member.finish(descriptor)?;
        }
        Ok(())
    };
    write().map_err(io::Error::other)
}
