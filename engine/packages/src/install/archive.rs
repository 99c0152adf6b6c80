//! Unpacks tar archives, plain or gzipped, without ever writing outside the folder given.

use std::fs::{self, File, OpenOptions};
use std::io::{self, BufRead, BufReader, Read};
use std::os::unix::fs::{OpenOptionsExt, symlink};
use std::path::Path;

use flate2::bufread::MultiGzDecoder;
use tar::EntryType;

use super::tree::{is_inner, link_stays_inside};

const UNPACKED_SIZE: u64 = 2 << 30;
const ENTRIES: usize = 200_000;

/// `folder` must be new. Links are made last, so that nothing is written through one.
pub fn unpack(archive: &Path, folder: &Path) -> io::Result<()> {
    let mut file = BufReader::new(File::open(archive)?);
    let is_gzipped = file.fill_buf()?.starts_with(&[0x1f, 0x8b]);
    let content: Box<dyn Read> = if is_gzipped { Box::new(MultiGzDecoder::new(file)) } else { Box::new(file) };
    fs::create_dir(folder)?;

    let (mut links, mut room) = (Vec::new(), UNPACKED_SIZE);
    for (count, entry) in tar::Archive::new(content.take(UNPACKED_SIZE)).entries()?.enumerate() {
        // The library's message quotes the bytes that it could not read.
        let mut entry = entry.map_err(|_| io::Error::other("it is not a whole .tar or .tar.gz archive"))?;
        let (kind, name) = (entry.header().entry_type(), entry.path()?.into_owned());
        let refuse = |reason: &str| Err(io::Error::other(format!("its entry {name:?} {reason}")));
        let target = entry.link_name()?.unwrap_or_default().into_owned();
        if kind == EntryType::XGlobalHeader {
            continue;
        }
        if !is_inner(&name)
            || (kind.is_hard_link() && !is_inner(&target))
            || (kind.is_symlink() && !link_stays_inside(&name, &target))
        {
            return refuse("leads outside the archive");
        }
        let size = if kind.is_hard_link() { fs::metadata(folder.join(&target))?.len() } else { entry.size() };
        if count >= ENTRIES || size > room {
            return Err(io::Error::other(format!(
                "it holds more than {ENTRIES} entries or {} GiB",
                UNPACKED_SIZE >> 30
            )));
        }
        room -= size;
        let path = folder.join(&name);
        fs::create_dir_all(path.parent().filter(|_| !kind.is_dir()).unwrap_or(&path))?;
        match kind {
            EntryType::Directory => {}
            EntryType::Regular | EntryType::Continuous => {
                let mode = if entry.header().mode()? & 0o100 == 0 { 0o644 } else { 0o755 };
                let mut file = OpenOptions::new().write(true).create(true).truncate(true).mode(mode).open(&path)?;
                if io::copy(&mut entry, &mut file)? != size {
                    return refuse("is cut short");
                }
            }
            EntryType::Link => fs::hard_link(folder.join(target), path)?,
            EntryType::Symlink => links.push((target, path)),
            _ => return refuse("is not a file, a folder or a link"),
        }
    }
    links.into_iter().try_for_each(|(target, path)| symlink(target, path))
}
