//! Reading and writing tar archives.

use std::ffi::OsStr;
use std::io::{self, Read, Write};

use tar::{Archive, Builder, Entries, EntryType, Header};

use super::{Visit, text, unsupported};
use crate::Sources;
use crate::protocol::{Entry, Kind, Member};

pub const BLOCK: usize = 512;

const KINDS: [(EntryType, Kind); 6] = [
    (EntryType::Regular, Kind::File),
    (EntryType::Directory, Kind::Directory),
    (EntryType::Symlink, Kind::Symlink),
    (EntryType::Fifo, Kind::Fifo),
    (EntryType::Char, Kind::CharacterDevice),
    (EntryType::Block, Kind::BlockDevice),
];

/// Whether a block is a header, or the zeroes of an empty archive. The oldest format has no magic number.
pub fn is_header(block: &[u8]) -> bool {
    if block.len() != BLOCK {
        return false;
    }
    let mut header = Header::from_byte_slice(block).clone();
    let claimed = header.cksum().ok();
    header.set_cksum();
    claimed == header.cksum().ok() || block.iter().all(|&byte| byte == 0)
}

pub fn examine(stream: impl Read, visit: Visit) -> io::Result<()> {
    let mut archive = Archive::new(stream);
    let mut members = Members::new(&mut archive)?;
    while let Some(mut entry) = members.next()? {
        let member = describe(&mut entry)?;
        let mut content = entry.take(u64::MAX);
        let expected = if member.kind == Kind::File && member.link_target.is_none() { member.size } else { 0 };
        visit(member, &mut content)?;
        if u64::MAX - content.limit() != expected {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
    }
    // The compression's own checksum comes last.
    io::copy(&mut archive.into_inner(), &mut io::sink()).map(drop)
}

fn describe(entry: &mut tar::Entry<impl Read>) -> io::Result<Member> {
    let (name, header) = (entry.path_bytes(), entry.header());
    let known = KINDS.iter().find(|(known, _)| *known == header.entry_type()).map_or(Kind::File, |(_, kind)| *kind);
    let kind = if known == Kind::File && name.ends_with(b"/") { Kind::Directory } else { known };
    let account = |name: Option<&[u8]>| name.filter(|name| !name.is_empty()).map(text);
    let number = |number: io::Result<Option<u32>>| number.ok().flatten().unwrap_or(0);
    let linked = matches!(header.entry_type(), EntryType::Link | EntryType::Symlink);
    let mut member = Member {
        mode: header.mode()? & 0o7777,
        uid: header.uid().unwrap_or(0) as u32,
        gid: header.gid().unwrap_or(0) as u32,
        owner: account(header.username_bytes()),
        group: account(header.groupname_bytes()),
        size: entry.size(),
        modified: header.mtime().unwrap_or(0) as i64,
        link_target: entry.link_name_bytes().filter(|_| linked).map(|target| text(&target)),
        special_device: rustix::fs::makedev(number(header.device_major()), number(header.device_minor())) as _,
        ..Member::new(&name, kind)
    };
    for extension in entry.pax_extensions()?.into_iter().flatten().flatten() {
        let value = extension.value().unwrap_or_default();
        match extension.key().unwrap_or_default() {
            "uname" => member.owner = account(Some(extension.value_bytes())),
            "gname" => member.group = account(Some(extension.value_bytes())),
            "mtime" => member.modified = value.parse().map_or(member.modified, |time: f64| time as i64),
            key if key.starts_with("GNU.sparse.") => {
                return Err(unsupported("it holds a sparse file in pax form"));
            }
            _ => {}
        }
    }
    Ok(member)
}

/// An archive's members, from first to last.
pub struct Members<'a, Stream: Read> {
    entries: Entries<'a, Stream>,
    passed: u32,
}

impl<'a, Stream: Read> Members<'a, Stream> {
    pub fn new(archive: &'a mut Archive<Stream>) -> io::Result<Self> {
        Ok(Self { entries: archive.entries()?, passed: 0 })
    }

    fn next(&mut self) -> io::Result<Option<tar::Entry<'a, Stream>>> {
        // These describe the archive: a global pax header, as from `git archive`, and a volume's label.
        let is_note = |entry: &tar::Entry<Stream>| matches!(entry.header().entry_type().as_byte(), b'g' | b'V');
        self.passed += 1;
        self.entries.find(|entry| !entry.as_ref().is_ok_and(is_note)).transpose()
    }
}

impl<Stream: Read> Sources for Members<'_, Stream> {
    fn open(&mut self, number: u32) -> io::Result<(Box<dyn Read + '_>, Option<u64>)> {
        while self.passed <= number
            && let Some(entry) = self.next()?
        {
            if self.passed > number {
                let size = entry.size();
                return Ok((Box::new(Exact(entry.take(size))), Some(size)));
            }
        }
        Err(io::Error::other("the archive has no such member after the last one that was read"))
    }
}

/// Fails if its source ends early, as when a file shrinks while it is being read.
struct Exact<Inner>(io::Take<Inner>);

impl<Inner: Read> Read for Exact<Inner> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.0.read(buffer)? {
            0 if self.0.limit() > 0 && !buffer.is_empty() => Err(io::ErrorKind::UnexpectedEof.into()),
            count => Ok(count),
        }
    }
}

/// A socket is left out, as tar has no way to hold one.
pub fn add(archive: &mut Builder<impl Write>, entry: &Entry, name: &OsStr, content: &mut dyn Read) -> io::Result<()> {
    let Some((kind, _)) = KINDS.iter().find(|(_, kind)| *kind == entry.kind) else { return Ok(()) };
    let size = if entry.kind == Kind::File { entry.size } else { 0 };
    let mut header = Header::new_gnu();
    header.set_entry_type(*kind);
    header.set_size(size);
    header.set_mode(entry.mode);
    header.set_uid(entry.uid.into());
    header.set_gid(entry.gid.into());
    header.set_mtime(entry.modified.seconds.try_into().unwrap_or(0));
    header.set_device_major(rustix::fs::major(entry.special_device as _))?;
    header.set_device_minor(rustix::fs::minor(entry.special_device as _))?;
    // A name that is too long for its field is left out, and the number stands for it.
    let _ = header.set_username(entry.owner.as_deref().unwrap_or_default());
    let _ = header.set_groupname(entry.group.as_deref().unwrap_or_default());
    match &entry.link_target {
        Some(target) => archive.append_link(&mut header, name, playbox_spelling::text_path(target).into_os_string()),
        None if entry.kind == Kind::Directory => {
            archive.append_data(&mut header, [name, "".as_ref()].join("/".as_ref()), content)
        }
        None => archive.append_data(&mut header, name, Exact(content.take(size))),
    }
}
