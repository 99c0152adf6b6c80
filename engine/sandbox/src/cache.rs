//! Compiled components on disk. They are native code, so only a private folder is trusted with them.

use std::fs::{self, DirBuilder};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use sha2::{Digest, Sha256};
use wasmtime::Engine;
use wasmtime::component::Component;

use crate::Warden;

const CHECKSUM_LENGTH: usize = 32;

pub struct Cache {
    folder: PathBuf,
    /// Tells apart versions of wasmtime, its settings and the processor's features.
    compiler: u64,
    warden: Option<Arc<dyn Warden>>,
}

impl Cache {
    /// Without a folder that only this user can write, there is no cache, and each run compiles.
    pub fn open(folder: PathBuf, engine: &Engine, warden: Option<Arc<dyn Warden>>) -> Option<Self> {
        DirBuilder::new().recursive(true).mode(0o700).create(&folder).ok()?;
        let metadata = fs::metadata(&folder).ok()?;
        let private = metadata.uid() == rustix::process::geteuid().as_raw() && metadata.mode() & 0o022 == 0;
        let mut hasher = DefaultHasher::new();
        engine.precompile_compatibility_hash().hash(&mut hasher);
        private.then(|| Self { folder, compiler: hasher.finish(), warden })
    }

    pub fn get_or_compile(
        &self,
        engine: &Engine,
        digest: &str,
        compile: impl FnOnce() -> wasmtime::Result<Component>,
    ) -> wasmtime::Result<Component> {
        let path = self.folder.join(format!("{digest}-{:016x}", self.compiler));
        let through_warden = || {
            self.warden.as_ref()?.fill_cache(digest);
            load(engine, &path)
        };
        if let Some(component) = load(engine, &path).or_else(through_warden) {
            return Ok(component);
        }
        let component = compile()?;
        // A full or read-only disk costs only the next run's time.
        let _ = self.store(&path, &component.serialize()?);
        Ok(component)
    }

    fn store(&self, path: &Path, code: &[u8]) -> io::Result<()> {
        let mut file = tempfile::NamedTempFile::new_in(&self.folder)?;
        file.write_all(code)?;
        file.write_all(&Sha256::digest(code))?;
        file.persist(path).map(drop).map_err(|error| error.error)
    }
}

#[expect(unsafe_code, reason = "wasmtime cannot check native code")]
fn load(engine: &Engine, path: &Path) -> Option<Component> {
    let file = fs::read(path).ok()?;
    let (code, checksum) = file.split_last_chunk::<CHECKSUM_LENGTH>()?;
    if Sha256::digest(code)[..] != checksum[..] {
        return None;
    }
    // SAFETY: the folder is private, and the checksum shows that these are the bytes that `store` wrote.
    unsafe { Component::deserialize(engine, code) }.ok()
}
