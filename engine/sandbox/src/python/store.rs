//! Images on the disk, which spare later runs the slow imports.
//!
//! An image is found by all that went into the one before it, and by its own request. It is used only if all the code
//! that it read is still the same. Its calls to the machine are then checked in each task, like any other image's.

use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use wasmtime::Engine;

use super::image::Image;
use super::stages::{Call, Node};
use super::{Answers, Message};
use crate::cache::Cache;

/// Libraries read the date as they are imported, so no image outlives its day.
const DAY: Duration = Duration::from_secs(24 * 60 * 60);

const MOST_BYTES: u64 = 512 << 20;

/// Variables whose values may be written to the disk.
const HARMLESS: [&str; 9] = ["HOME", "LANG", "LC_ALL", "LOGNAME", "PATH", "PYTHONPATH", "TERM", "TZ", "USER"];

pub(super) struct Store(Cache);

/// A call for code, with the digest of its answer.
#[derive(PartialEq, Serialize, Deserialize)]
pub(super) struct Read {
    call: String,
    request: serde_json::Value,
    digest: String,
}

/// All that a stage was told.
#[derive(Serialize, Deserialize)]
pub(super) struct Record {
    pub reads: Vec<Read>,
    pub calls: Vec<Call>,
}

pub(super) fn digest(parts: &[&[u8]]) -> String {
    let hasher = parts
        .iter()
        .fold(Sha256::new(), |hasher, part| hasher.chain_update(part.len().to_le_bytes()).chain_update(part));
    hex::encode(hasher.finalize())
}

/// The key of the first image.
pub(super) fn first_key() -> String {
    let day = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs() / DAY.as_secs();
    let (day, version) = (day.to_le_bytes(), env!("CARGO_PKG_VERSION"));
    let mut parts = vec![super::DIGEST.as_bytes(), version.as_bytes(), &day];
    parts.extend(
        crate::program::library::GUEST_FILES.iter().flat_map(|(path, source)| [path.as_bytes(), source.as_bytes()]),
    );
    digest(&parts)
}

impl Read {
    pub fn new(call: &str, request: &Message, answer: &Message) -> Self {
        Self { call: call.to_owned(), request: request.head.clone(), digest: digest(&[&answer.to_frame()]) }
    }
}

impl Record {
    /// What tells its image from every other. It is `None` if the image may hold a secret.
    pub fn identity(&self, key: &str) -> Option<String> {
        let is_harmless = |Call { name, request, answer }: &Call| match name.as_str() {
            "system.variable" => answer.head.is_null() || HARMLESS.iter().any(|name| request.head["name"] == *name),
            "system.variables" => false,
            _ => answer.body.is_empty(),
        };
        let record = serde_json::to_vec(self).ok().filter(|_| self.calls.iter().all(is_harmless))?;
        Some(digest(&[key.as_bytes(), &record]))
    }
}

impl Store {
    pub fn open(folder: PathBuf, engine: &Engine) -> Option<Self> {
        Cache::open(folder, engine, None).map(Self)
    }

    /// `code` answers the calls for code.
    pub fn load(&self, key: &str, code: &mut dyn Answers) -> Option<Node> {
        let record: Record = serde_json::from_slice(&self.0.get(key)?).ok()?;
        let is_current = |read: &Read| {
            let request = Message::of(&read.request);
            code.answer(&read.call, &request).is_ok_and(|answer| Read::new(&read.call, &request, &answer) == *read)
        };
        let identity = record.identity(key).filter(|_| record.reads.iter().all(is_current))?;
        let image = Image::unpack(&self.0.get(&identity)?).ok()?;
        Some(Node::new(image, record.calls, Some(identity)))
    }

    pub fn save(&self, key: &str, record: &Record, identity: &str, packed: &[u8]) {
        self.0.trim(MOST_BYTES, DAY);
        self.0.put(identity, packed);
        self.0.put(key, &serde_json::to_vec(record).unwrap_or_default());
    }
}
