//! Files appended to the program's own: a tar archive, then where it starts, then a mark.
//!
//! Precompiling takes a built playbox, so linking the result in would take a second build.

use std::fs::File;
use std::io::{self, Cursor, Write};
use std::sync::LazyLock;

use rustix::mm::{MapFlags, ProtFlags, mmap};

const MARK: &[u8] = b"playbox attachments\n";

type Attachment = (String, &'static [u8]);

/// None in a plain build, after `strip`, or where the program cannot read its own file.
pub fn own() -> &'static [Attachment] {
    static OWN: LazyLock<Vec<Attachment>> =
        LazyLock::new(|| own_file().ok().and_then(|file| list(split(file)?.1)).unwrap_or_default());
    &OWN
}

/// Writes this program, with `files` in place of its own attachments.
pub fn write(mut output: impl Write, files: &[(String, Vec<u8>)]) -> io::Result<()> {
    let file = own_file()?;
    let program = split(file).map_or(file, |(program, _)| program);
    output.write_all(program)?;
    let mut archive = tar::Builder::new(output);
    for (name, bytes) in files {
        let mut header = tar::Header::new_gnu();
        header.set_size(bytes.len() as u64);
        archive.append_data(&mut header, name, &bytes[..])?;
    }
    archive.into_inner()?.write_all(&[&(program.len() as u64).to_le_bytes(), MARK].concat())
}

/// Mapped, so that a run reads only what it uses.
#[expect(unsafe_code, reason = "a mapped file")]
fn own_file() -> io::Result<&'static [u8]> {
    // Unlike the program's path, this stays the same file through an upgrade.
    let file = File::open("/proc/self/exe")?;
    let length = usize::try_from(file.metadata()?.len()).map_err(io::Error::other)?;
    // SAFETY: the mapping is never removed, and Linux lets nobody write to a program that is running.
    unsafe {
        let start = mmap(std::ptr::null_mut(), length, ProtFlags::READ, MapFlags::PRIVATE, &file, 0)?;
        Ok(std::slice::from_raw_parts(start.cast(), length))
    }
}

/// The program and the archive.
fn split(file: &[u8]) -> Option<(&[u8], &[u8])> {
    let (rest, start) = file.strip_suffix(MARK)?.split_last_chunk()?;
    rest.split_at_checked(u64::from_le_bytes(*start).try_into().ok()?)
}

fn list(archive: &'static [u8]) -> Option<Vec<Attachment>> {
    let mut reader = tar::Archive::new(Cursor::new(archive));
    let entries = reader.entries_with_seek().ok()?.map(|entry| {
        let entry = entry.ok()?;
        let bytes = archive.get(entry.raw_file_position() as usize..)?.get(..entry.size() as usize)?;
        Some((String::from_utf8_lossy(&entry.path_bytes()).into_owned(), bytes))
    });
    entries.collect()
}
