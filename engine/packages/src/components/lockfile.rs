//! A `playbox.lock` on disk, and the components that it pins.

use std::io::ErrorKind;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use playbox_python::{Wheel, Wheels};
use playbox_sandbox::{Digest, LOCK_FILE, Lock, Locked, Package, Pins};
use playbox_value::{Error, Result};

use super::source::Source;
use crate::outside::{Outside, cache_folder, wheel_folder};

pub struct LockFile {
    pub lock: Lock,
    folder: PathBuf,
    outside: Outside,
}

impl LockFile {
    /// A folder without a lock has an empty one.
    pub fn open(outside: &Outside, folder: &Path) -> Result<Self> {
        let (controller, outside) = (&outside.controller, outside.clone());
        let path = folder.join(LOCK_FILE);
        let refusal = |reason: &dyn std::fmt::Display| Error::new(format!("cannot use {}: {reason}", path.display()));
        if !controller.is_file(&path) {
            return Ok(Self { lock: Lock::default(), folder: folder.to_owned(), outside });
        }
        let owner = controller.metadata(&path).map_err(|error| refusal(&error))?.uid();
        let is_shared =
            controller.metadata(folder).is_ok_and(|folder| folder.mode() & 0o002 != 0 && folder.uid() != owner);
        if is_shared && owner != rustix::process::geteuid().as_raw() {
            return Err(refusal(&"another user left it in a folder that anyone can write"));
        }
        let text = controller.read(&path).map_err(|error| refusal(&error))?;
        let lock = Lock::parse(&String::from_utf8_lossy(&text)).map_err(|error| refusal(&error))?;
        Ok(Self { lock, folder: folder.to_owned(), outside })
    }

    pub fn save(&self) -> Result<()> {
        let text = self.lock.to_text().map_err(|error| Error::new(error.to_string()))?;
        self.write(&self.folder.join(LOCK_FILE), text.as_bytes())
    }

    pub fn entry(&self, name: &str) -> Result<&Locked> {
        let missing =
            || Error::new(format!("`{name}` is not in {LOCK_FILE}")).suggest(name, self.lock.components.keys());
        self.lock.components.get(name).ok_or_else(missing)
    }

    /// The very component that the lock names. One from a server is downloaded once.
    pub fn package(&self, name: &str) -> Result<Package> {
        let Locked { source, digest, .. } = self.entry(name)?;
        let parsed = Source::parse(source)?;
        let stored = self.stored(digest).and_then(|path| std::fs::read(path).ok()).filter(|_| parsed.is_remote());
        if let Some(package) = stored.and_then(|wasm| Package::read(wasm).ok())
            && package.locked_digest() == *digest
        {
            return Ok(package);
        }
        let package = super::package(parsed.read(&self.outside, &self.folder, Some(digest))?, source)?;
        if package.locked_digest() != *digest {
            return Err(changed(source, &package.locked_digest(), digest));
        }
        self.keep(&parsed, &package)?;
        Ok(package)
    }

    /// Adds the Python libraries that it pins.
    pub fn add_wheels(&self, wheels: &mut Wheels) {
        let add = |pins: &Pins, list: &mut Vec<Wheel>| {
            let folder = |digest| wheel_folder(&*self.outside.controller, digest).unwrap_or_default();
            list.extend(pins.iter().map(|(file, digest)| Wheel { file: file.clone(), folder: folder(digest) }));
        };
        add(&self.lock.libraries.wheels, &mut wheels.named);
        add(&self.lock.libraries.without_ansible, &mut wheels.without_ansible);
    }

    /// Keeps a downloaded component for later runs.
    pub fn keep(&self, source: &Source, package: &Package) -> Result<()> {
        match self.stored(&package.locked_digest()) {
            _ if !source.is_remote() => Ok(()),
            Some(path) => self.write(&path, &package.wasm),
            None => {
                Err(Error::io("cannot find", "a cache folder, in XDG_CACHE_HOME or HOME", &ErrorKind::NotFound.into()))
            }
        }
    }

    fn stored(&self, digest: &Digest) -> Option<PathBuf> {
        Some(cache_folder(&*self.outside.controller)?.join(format!("components/{}.wasm", digest.hexadecimal())))
    }

    fn write(&self, path: &Path, content: &[u8]) -> Result<()> {
        self.outside
            .controller
            .write(path, content, 0o644)
            .map_err(|error| Error::io("cannot write", path.display(), &error))
    }
}

pub fn changed(source: &str, found: &Digest, locked: &Digest) -> Error {
    Error::new(format!("{source} has changed: its digest is {found}, and {LOCK_FILE} has {locked}"))
        .with_hint(format!("if you meant to update it, run `playbox module add --update {source}`"))
}
