//! Folders on their way to being installed. Each is made whole beside its place, and then renamed.

use std::fs::{self, FileType};
use std::io;
use std::os::unix::fs::symlink;
use std::path::{Component, Path, PathBuf};

use playbox_context::Context;
use playbox_value::{Diagnostic, Result};
use sha2::{Digest, Sha256};
use tempfile::TempDir;

use super::failed;

/// A hidden folder in `parent`, removed on drop.
pub fn scratch(parent: &Path) -> Result<TempDir> {
    let made =
        fs::create_dir_all(parent).and_then(|()| tempfile::Builder::new().prefix(".playbox-").tempdir_in(parent));
    made.map_err(failed("cannot write in", parent))
}

/// Whether a relative path stays in the folder that it starts from.
pub fn is_inner(path: &Path) -> bool {
    path.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir))
}

/// Whether a link at the relative path `link` leads to somewhere in the same tree. `..` may only
/// come first: after another link it would climb from wherever that one leads.
pub fn link_stays_inside(link: &Path, target: &Path) -> bool {
    let depth = link.components().filter(|part| *part != Component::CurDir).count();
    let parts: Vec<_> = target.components().filter(|part| *part != Component::CurDir).collect();
    let climbed = parts.iter().take_while(|part| **part == Component::ParentDir).count();
    climbed < depth && parts[climbed..].iter().all(|part| matches!(part, Component::Normal(_)))
}

/// What is under `root`, by relative path, each folder before its content. No link is followed.
pub fn walk(root: &Path, keep: &dyn Fn(&Path) -> bool) -> Result<Vec<(PathBuf, FileType)>> {
    let list = |folder: &Path| -> io::Result<Vec<_>> {
        let describe = |entry: fs::DirEntry| Ok((folder.join(entry.file_name()), entry.file_type()?));
        fs::read_dir(root.join(folder))?.map(|entry| describe(entry?)).collect()
    };
    let (mut found, mut folders) = (Vec::new(), vec![PathBuf::new()]);
    while let Some(folder) = folders.pop() {
        for (path, kind) in list(&folder).map_err(failed("cannot list", &root.join(&folder)))? {
            if keep(&path) {
                folders.extend(kind.is_dir().then(|| path.clone()));
                found.push((path, kind));
            }
        }
    }
    found.sort_by(|(one, _), (other, _)| one.cmp(other));
    Ok(found)
}

/// Copies what `keep` accepts to the new folder `to`, but not links that lead outside `from`.
pub fn copy(context: &Context, from: &Path, to: &Path, keep: &dyn Fn(&Path) -> bool) -> Result<()> {
    let is_scratch = |path: &Path| path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(".playbox-"));
    let entries = walk(from, &|path| !is_scratch(path) && keep(path))?;
    fs::create_dir(to).map_err(failed("cannot make", to))?;
    for (path, kind) in entries {
        let (source, copy) = (from.join(&path), to.join(&path));
        let copied = match fs::read_link(&source) {
            Ok(target) if link_stays_inside(&path, &target) => symlink(target, copy),
            _ if kind.is_dir() => fs::create_dir(copy),
            _ if kind.is_file() => fs::copy(&source, copy).map(drop),
            _ => {
                context.warn(Diagnostic::new(format!(
                    "{} is left out: it is not a file, a folder or a link to one beside it",
                    path.display()
                )));
                Ok(())
            }
        };
        copied.map_err(failed("cannot copy", &source))?;
    }
    Ok(())
}

/// Refuses to replace a folder with a copy of what is in it, which would delete the original.
pub fn check_apart(source: &Path, place: &Path) -> Result<()> {
    match (source.canonicalize(), place.canonicalize()) {
        (Ok(source), Ok(place)) if source.starts_with(&place) => {
            Err(Diagnostic::new(format!("{} is in the very folder that it would replace", source.display())))
        }
        _ => Ok(()),
    }
}

/// Puts `staged` in its place. What was there comes back if that fails.
pub fn replace(staged: &Path, place: &Path) -> Result<()> {
    let trash = scratch(place.parent().unwrap_or(place))?;
    let old = trash.path().join("old");
    if place.symlink_metadata().is_ok() {
        fs::rename(place, &old).map_err(failed("cannot replace", place))?;
    }
    fs::rename(staged, place).map_err(|error| {
        let _ = fs::rename(&old, place);
        failed("cannot write", place)(error)
    })
}

pub fn write(path: &Path, content: &str) -> Result<()> {
    // The package may have brought a link of this name.
    let _ = fs::remove_file(path);
    fs::write(path, content).map_err(failed("cannot write", path))
}

pub fn sha256(path: &Path) -> Result<String> {
    Ok(hex::encode(Sha256::digest(fs::read(path).map_err(failed("cannot read", path))?)))
}
