//! Compiled code on disk. Some of it is native, so only a private folder is trusted with it.

use std::fs::{self, DirBuilder};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Write;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use sha2::{Digest, Sha256};
use wasmtime::Engine;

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

    fn path(&self, digest: &str) -> PathBuf {
        self.folder.join(format!("{digest}-{:016x}", self.compiler))
    }

    /// The bytes that `put` was given, if they are still whole.
    pub fn get(&self, digest: &str) -> Option<Vec<u8>> {
        let mut file = fs::read(self.path(digest)).ok()?;
        let (content, checksum) = file.split_last_chunk::<CHECKSUM_LENGTH>()?;
        let length = (Sha256::digest(content)[..] == checksum[..]).then_some(content.len())?;
        file.truncate(length);
        Some(file)
    }

    /// Like `get`, after asking for the entry to be put where this process cannot write.
    pub fn get_through_warden(&self, digest: &str) -> Option<Vec<u8>> {
        self.warden.as_ref()?.fill_cache(digest);
        self.get(digest)
    }

    /// Removes the entries that are older than `age`, and the oldest of the rest until they fit in `bytes`.
    pub fn trim(&self, bytes: u64, age: Duration) {
        let entries = fs::read_dir(&self.folder).into_iter().flatten().flatten().filter_map(|entry| {
            let metadata = entry.metadata().ok()?;
            Some((metadata.modified().ok()?.elapsed().unwrap_or_default(), metadata.len(), entry.path()))
        });
        let (mut entries, mut total) = (Vec::from_iter(entries), 0);
        entries.sort();
        for (entry_age, size, path) in entries {
            total += size;
            if total > bytes || entry_age > age {
                let _ = fs::remove_file(path);
            }
        }
    }

    /// A full or read-only disk costs only the next run's time.
    pub fn put(&self, digest: &str, content: &[u8]) {
        let _ = tempfile::NamedTempFile::new_in(&self.folder).and_then(|mut file| {
            file.write_all(content)?;
            file.write_all(&Sha256::digest(content))?;
            Ok(file.persist(self.path(digest))?)
        });
    }
}
