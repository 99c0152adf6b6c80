//! Reads vaults, and replaces them so that a crash leaves the old or the new.

use std::fs;
use std::io::{self, IsTerminal, Read, Write};
use std::os::unix::fs::{MetadataExt, fchown};
use std::path::{Path, PathBuf};

use playbox_transport::Sweeper;
use playbox_value::Error;

use crate::failure::{Failure, Result};

pub const STANDARD_STREAM: &str = "-";

#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    /// For the owner alone.
    Private,
    /// The same, and the blocks of the file that it replaces are overwritten.
    Erasing,
    /// As the file was.
    Kept,
}

pub fn read(path: &Path) -> Result<Vec<u8>> {
    let mut content = Vec::new();
    let result = if path == Path::new(STANDARD_STREAM) {
        if io::stdin().is_terminal() {
            eprintln!("Reading standard input; end it with Ctrl-D.");
        }
        io::stdin().read_to_end(&mut content)
    } else {
        fs::File::open(path).and_then(|mut file| file.read_to_end(&mut content))
    };
    result.map_err(|error| Error::io("cannot read", path.display(), &error))?;
    Ok(content)
}

pub fn write(path: &Path, content: &[u8], mode: Mode) -> Result<()> {
    let result = if path == Path::new(STANDARD_STREAM) {
        io::stdout().write_all(content).and_then(|()| io::stdout().flush())
    } else {
        replace(path, content, mode)
    };
    Ok(result.map_err(|error| Error::io("cannot write", path.display(), &error))?)
}

/// A link stays a link: the file behind it is replaced.
fn replace(path: &Path, content: &[u8], mode: Mode) -> io::Result<()> {
    let old = fs::metadata(path).ok();
    if old.as_ref().is_some_and(|old| !old.is_file()) {
        return fs::write(path, content);
    }
    let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    let mut new = tempfile::Builder::new().prefix(".playbox-vault-").tempfile_in(path.parent().unwrap_or(&path))?;
    let _sweeper = Sweeper::of_path(new.path())?;
    new.write_all(content)?;
    if let Some(old) = old {
        // Only root may give a file away, but anyone may keep one of their groups.
        let _ = fchown(&new, Some(old.uid()), Some(old.gid())).or_else(|_| fchown(&new, None, Some(old.gid())));
        if mode == Mode::Kept {
            new.as_file().set_permissions(old.permissions())?;
        }
    }
    new.as_file().sync_all()?;
    let plain = (mode == Mode::Erasing).then(|| fs::File::options().write(true).open(&path).ok()).flatten();
    new.persist(&path)?;
    let Some(plain) = plain else { return Ok(()) };
    // The new name must be on the disk before the only other copy is gone.
    fs::File::open(path.parent().unwrap_or(&path))?.sync_all()?;
    erase(plain)
}

/// Overwrites a file that has lost its last name. One that has another is someone's file still.
fn erase(mut file: fs::File) -> io::Result<()> {
    let metadata = file.metadata()?;
    if metadata.nlink() == 0 {
        io::copy(&mut io::repeat(0).take(metadata.len()), &mut file)?;
        file.sync_all()?;
    }
    Ok(())
}

/// Converts every file before it writes any, so that a fault in one leaves them all as they were.
pub fn convert(
    mut paths: Vec<PathBuf>,
    output: Option<PathBuf>,
    mode: Mode,
    change: impl Fn(&Path, &[u8]) -> Result<Vec<u8>>,
) -> Result<()> {
    if paths.len() > 1 && output.is_some() {
        return Err(Failure::options(Error::new("--output takes only one input file")));
    }
    paths.extend(paths.is_empty().then(|| STANDARD_STREAM.into()));
    let contents = paths.iter().map(|path| change(path, &read(path)?)).collect::<Result<Vec<_>>>()?;
    paths.iter().zip(contents).try_for_each(|(path, content)| write(output.as_ref().unwrap_or(path), &content, mode))
}
