//! Packs a collection's source as the archive that Galaxy serves.

use std::fs::{self, File, FileType};
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use flate2::Compression;
use flate2::write::GzEncoder;
use playbox_value::{Diagnostic, Error, Result};
use serde_json::Value as Json;
use tar::{EntryType, Header};

use super::package::{self, Package, SOURCE};
use crate::install::{failed, tree};
use crate::outside::Outside;

const REQUIRED: [&str; 5] = ["namespace", "name", "version", "readme", "authors"];
const OPTIONAL: [&str; 10] = [
    "build_ignore",
    "dependencies",
    "description",
    "documentation",
    "homepage",
    "issues",
    "license",
    "license_file",
    "repository",
    "tags",
];

enum Member {
    Folder,
    File,
    /// With its target, from the link's own folder.
    Link(PathBuf),
}

/// Writes the archive into the folder `output`, and gives the collection's name and the archive's path.
pub fn build_collection(outside: &Outside, source: &Path, output: &Path, force: bool) -> Result<(String, PathBuf)> {
    let source = source.canonicalize().map_err(failed("cannot find", source))?;
    let info = package::source_info(&*outside.controller, &source)?;
    let (name, version) = identify(outside, &info).map_err(|error| error.context(source.join(SOURCE).display()))?;
    let output =
        fs::create_dir_all(output).and_then(|()| output.canonicalize()).map_err(failed("cannot make", output))?;
    let archive = output.join(format!("{}-{version}.tar.gz", name.replace('.', "-")));
    if archive.symlink_metadata().is_ok() && !force {
        return Err(Error::new(format!("{} exists already", archive.display())).with_hint("--force replaces it"));
    }

    let mut members = Vec::new();
    for (path, kind) in tree::walk(&source, &package::is_packed(&info))? {
        match member(&source, &path, kind)? {
            Some(member) => members.push((path, member)),
            None => outside.context.warn(Diagnostic::warning(format!(
                "{} is left out: it is not a file, or a folder of the collection",
                source.join(path).display()
            ))),
        }
    }
    let names: Vec<_> = members.iter().map(|(path, _)| path.clone()).collect();
    let manifests = package::manifests(&source, &names, &info)?;

    let scratch = tree::scratch(&output)?;
    let staged = scratch.path().join("archive");
    File::create(&staged)
        .and_then(|file| pack(file, &source, &manifests, &members))
        .and_then(|()| fs::rename(&staged, &archive))
        .map_err(failed("cannot write", &archive))?;
    Ok((name, archive))
}

/// The name and the version. Ansible also builds with ones that it then cannot install.
fn identify(outside: &Outside, info: &Json) -> Result<(String, String)> {
    let missing: Vec<_> = REQUIRED.into_iter().filter(|key| info.get(key).is_none()).collect();
    if !missing.is_empty() {
        return Err(Error::new(format!("it must give: {}", missing.join(", "))));
    }
    let keys = info.as_object().into_iter().flatten().map(|(key, _)| key.as_str());
    for key in keys.filter(|key| !REQUIRED.contains(key) && !OPTIONAL.contains(key)) {
        outside.context.warn(Diagnostic::warning(format!("`{key}` in {SOURCE} has no meaning")));
    }
    let package = Package::of(info)?;
    match info["version"].as_str().filter(|_| package.version.is_some()) {
        Some(version) => Ok((package.name, version.trim().to_owned())),
        None => Err(Error::new(format!("its version must be like 1.2.3, and is {}", info["version"]))),
    }
}

/// As with Ansible, a link that leaves the collection becomes a copy of its file.
fn member(source: &Path, path: &Path, kind: FileType) -> Result<Option<Member>> {
    if !kind.is_symlink() {
        return Ok(if kind.is_dir() { Some(Member::Folder) } else { kind.is_file().then_some(Member::File) });
    }
    let link = source.join(path);
    let target = link.canonicalize().map_err(failed("cannot follow the link", &link))?;
    let Ok(inner) = target.strip_prefix(source) else { return Ok(target.is_file().then_some(Member::File)) };
    let folder = path.parent().unwrap_or(path);
    let shared = folder.components().zip(inner.components()).take_while(|(one, other)| one == other).count();
    let climb = folder.components().skip(shared).map(|_| Path::new(".."));
    let relative: PathBuf = climb.chain(inner.iter().skip(shared).map(Path::new)).collect();
    Ok(Some(Member::Link(if relative.as_os_str().is_empty() { ".".into() } else { relative })))
}

fn pack(file: File, source: &Path, manifests: &[(&str, String)], members: &[(PathBuf, Member)]) -> io::Result<()> {
    let header = |kind, mode, size, modified: i64| {
        let mut header = Header::new_gnu();
        header.set_entry_type(kind);
        header.set_mode(mode);
        header.set_size(size);
        header.set_uid(0);
        header.set_gid(0);
        header.set_mtime(modified.try_into().unwrap_or_default());
        header
    };
    let mut archive = tar::Builder::new(GzEncoder::new(file, Compression::default()));
    let now = jiff::Timestamp::now().as_second();
    for (name, text) in manifests {
        archive.append_data(&mut header(EntryType::Regular, 0o644, text.len() as u64, now), name, text.as_bytes())?;
    }
    for (name, member) in members {
        let (path, found) = (source.join(name), fs::metadata(source.join(name))?);
        let header = |kind, mode, size| header(kind, mode, size, found.mtime());
        match member {
            Member::Folder => archive.append_data(&mut header(EntryType::Directory, 0o755, 0), name, io::empty())?,
            Member::Link(target) => archive.append_link(&mut header(EntryType::Symlink, 0o644, 0), name, target)?,
            Member::File => {
                let mode = if found.permissions().mode() & 0o100 == 0 { 0o644 } else { 0o755 };
                archive.append_data(&mut header(EntryType::Regular, mode, found.len()), name, File::open(path)?)?;
            }
        }
    }
    archive.into_inner()?.finish()?.flush()
}
