//! Wheels: what their names say, unpacking them, and what they require.

use std::fs;
use std::io::{self, Read};
use std::path::Path;

use flate2::read::DeflateDecoder;
use pep440_rs::Version;
use playbox_value::{Error, Result};
use rawzip::{CompressionMethod, ZipArchive};

use super::index::admits_python;
use super::marker::PYTHON;
use super::requirement::{Requirement, normalized};
use crate::install::failed;
use crate::install::tree::is_inner;

const UNPACKED_SIZE: u64 = 2 << 30;
const ENTRIES: u64 = 200_000;

/// Their compiled parts only make them faster, so any wheel of theirs will do.
const WORK_UNCOMPILED: [&str; 5] = ["charset-normalizer", "markupsafe", "pyyaml", "simplejson", "wrapt"];

/// What the name of a wheel or of a source archive says.
pub struct FileName {
    pub library: String,
    pub version: Version,
    /// Lower is better. `None` if the sandbox cannot use the file.
    pub rank: Option<u8>,
}

impl FileName {
    pub fn parse(file: &str) -> Option<Self> {
        let Some(stem) = file.strip_suffix(".whl") else {
            let (library, version) = file.strip_suffix(".tar.gz").or(file.strip_suffix(".zip"))?.rsplit_once('-')?;
            return Some(Self { library: normalized(library), version: version.parse().ok()?, rank: None });
        };
        let [library, version, .., pythons, abi, platform] = stem.split('-').collect::<Vec<_>>()[..] else {
            return None;
        };
        let library = normalized(library);
        let is_ours = |python: &str| {
            python == format!("cp3{}", PYTHON[1])
                || python.strip_prefix("py3").is_some_and(|minor| minor.parse().unwrap_or(0) <= PYTHON[1])
        };
        let is_for_us = pythons.split('.').any(is_ours);
        let rank = match (abi, platform) {
            ("none", "any") if is_for_us => Some(0),
            _ if !WORK_UNCOMPILED.contains(&library.as_str()) || !platform.contains("linux") => None,
            _ => Some(1 + u8::from(!is_for_us) + u8::from(!platform.contains("x86_64"))),
        };
        Some(Self { library, version: version.parse().ok()?, rank })
    }
}

/// Makes `folder`, which must be new, one that Python can import from. Compiled parts and commands are left out.
pub fn unpack(wheel: &[u8], folder: &Path) -> io::Result<()> {
    let archive = ZipArchive::from_slice(wheel).map_err(io::Error::other)?;
    let too_large = || io::Error::other(format!("it holds more than {ENTRIES} entries or {} GiB", UNPACKED_SIZE >> 30));
    let (mut records, mut room, mut count) = (archive.entries(), UNPACKED_SIZE, 0);
    fs::create_dir(folder)?;
    while let Some(record) = records.next_entry().map_err(io::Error::other)? {
        let name = String::from_utf8_lossy(record.file_path().as_bytes()).into_owned();
        count += 1;
        if count > ENTRIES {
            return Err(too_large());
        }
        let Some(place) = place(&name) else { continue };
        if !is_inner(Path::new(place)) {
            return Err(io::Error::other(format!("its entry {name:?} leads outside the archive")));
        }
        let entry = archive.get_entry(record.wayfinder()).map_err(io::Error::other)?;
        let content: Box<dyn Read> = match record.compression_method() {
            CompressionMethod::STORE => Box::new(entry.verifying_reader(entry.data())),
            CompressionMethod::DEFLATE => Box::new(entry.verifying_reader(DeflateDecoder::new(entry.data()))),
            other => return Err(io::Error::other(format!("its entry {name:?} is compressed with {other}"))),
        };
        let path = folder.join(place);
        fs::create_dir_all(path.parent().unwrap_or(folder))?;
        let size = io::copy(&mut content.take(room + 1), &mut fs::File::create(path)?)?;
        room = room.checked_sub(size).ok_or_else(too_large)?;
    }
    Ok(())
}

/// Where an entry belongs, if anywhere.
fn place(name: &str) -> Option<&str> {
    if name.ends_with('/') || name.ends_with(".so") || name.contains(".so.") {
        return None;
    }
    match name.split_once('/') {
        Some((top, rest)) if top.ends_with(".data") => rest.strip_prefix("purelib/").or(rest.strip_prefix("platlib/")),
        _ => Some(name),
    }
}

/// What an unpacked wheel requires, or `None` if it does not support the sandbox's Python.
pub fn requirements(folder: &Path) -> Result<Option<Vec<Requirement>>> {
    let entries = fs::read_dir(folder).map_err(failed("cannot list", folder))?.flatten();
    let info = entries.map(|entry| entry.path()).find(|path| path.extension().is_some_and(|end| end == "dist-info"));
    let file = info.ok_or_else(|| Error::new("it is not a wheel: it has no .dist-info folder"))?.join("METADATA");
    let content = fs::read(&file).map_err(failed("cannot read", &file))?;
    let text = String::from_utf8_lossy(&content);
    let values = |wanted: &'static str| {
        let headers = text.lines().take_while(|line| !line.is_empty()).filter_map(|line| line.split_once(':'));
        headers.filter(move |(name, _)| name.eq_ignore_ascii_case(wanted)).map(|(_, value)| value.trim())
    };
    if !values("Requires-Python").all(admits_python) {
        return Ok(None);
    }
    // What only an extra needs must not stand in the way, however it is written.
    let read = |line: &str| Some(Requirement::parse(line)).filter(|read| read.is_ok() || !line.contains("extra"));
    values("Requires-Dist").filter_map(read).collect::<Result<_>>().map(Some)
}
