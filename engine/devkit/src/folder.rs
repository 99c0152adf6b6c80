//! A module's source folder.

use std::fs;
use std::path::{Path, PathBuf};

use playbox::current_folder;
use playbox::manifest::Manifest;
use playbox::packages::Source;
use playbox_value::{Error, Result};

pub struct Folder {
    pub path: PathBuf,
    pub text: String,
    pub manifest: Manifest,
    /// Where its component is written.
    pub output: PathBuf,
}

impl Folder {
    pub fn open(path: &Path) -> Result<Self> {
        let file = path.join("module.yml");
        let text = fs::read_to_string(&file).map_err(|error| Error::io("cannot read", file.display(), &error))?;
        let wrong = |problem: &dyn std::fmt::Display| Error::new(format!("{}: {problem}", file.display()));
        let manifest = Manifest::parse(&text).map_err(|error| wrong(&error))?;
        let name = manifest.name().ok_or_else(|| wrong(&"it lists no module, filter or test"))?;
        Ok(Self { output: path.join(format!("{name}.wasm")), path: path.to_owned(), text, manifest })
    }
}

/// Leaves a file that is already right alone, so that a toolchain does not build it again.
pub fn write(path: &Path, content: impl AsRef<[u8]>) -> Result<()> {
    if fs::read(path).is_ok_and(|existing| existing == content.as_ref()) {
        return Ok(());
    }
    let written = path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(path, content));
    written.map_err(|error| Error::io("cannot write", path.display(), &error))
}

/// For a source folder, the component that was built in it. A path within the project must hold in every checkout.
pub fn built(source: Source) -> Result<Source> {
    let Source::File(path) = source else { return Ok(source) };
    let path = if path.is_dir() { Folder::open(&path)?.output } else { path };
    Ok(Source::File(path.strip_prefix(current_folder()?).or(path.strip_prefix(".")).unwrap_or(&path).to_owned()))
}
