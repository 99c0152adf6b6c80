//! The `jsonfile` fact cache, in files that Ansible reads and writes too.

use std::path::PathBuf;
use std::sync::Arc;

use playbox_language::config::Settings;
use playbox_language::controller::Controller;
use playbox_language::{Error, Map, Result, Value};
use serde_json::{Value as Json, json};

/// Since ansible-core 2.19 a file's name carries this version, and its facts are JSON inside JSON.
const VERSION: &str = "s1_";
const PAYLOAD: &str = "__payload__";

pub struct FactCache {
    controller: Arc<dyn Controller>,
    folder: PathBuf,
    prefix: String,
    /// In seconds. Zero is for ever.
    lifetime: u64,
    flushed: bool,
}

impl FactCache {
    /// `None` if facts are kept in memory only. A `flushed` cache starts out empty.
    pub fn new(settings: &Settings, controller: Arc<dyn Controller>, flushed: bool) -> Option<Self> {
        let folder = settings.fact_caching_connection.clone().filter(|_| settings.fact_caching == "jsonfile")?;
        let (prefix, lifetime) = (settings.fact_caching_prefix.clone(), settings.fact_caching_timeout);
        Some(Self { controller, folder, prefix, lifetime, flushed })
    }

    /// A file that is missing, stale or damaged only means that facts are gathered again.
    pub fn load(&self, host: &str) -> Option<Map> {
        let paths = [VERSION, ""].map(|version| self.path(version, host));
        let (path, metadata) = paths.iter().find_map(|path| Some((path, self.controller.metadata(path).ok()?)))?;
        if self.flushed {
            return self.store(host, &Map::new()).ok().and(None);
        }
        let age = metadata.modified().ok()?.elapsed().unwrap_or_default();
        if self.lifetime != 0 && age.as_secs() > self.lifetime {
            return None;
        }
        let mut facts: Json = serde_json::from_slice(&self.controller.read(path).ok()?).ok()?;
        if let Some(payload) = facts.get(PAYLOAD).and_then(Json::as_str) {
            facts = serde_json::from_str(payload).ok()?;
        }
        untagged(&facts).to_map()
    }

    pub fn store(&self, host: &str, facts: &Map) -> Result<()> {
        let path = self.path(VERSION, host);
        let content = json!({ PAYLOAD: Value::from(facts.clone()).to_json().to_string() }).to_string();
        let written = self.controller.write(&path, content.as_bytes(), 0o644);
        written.map_err(|error| Error::io("cannot write the fact cache", path.display(), &error))
    }

    fn path(&self, version: &str, host: &str) -> PathBuf {
        self.folder.join(format!("{}{version}{}", self.prefix, host.replace('/', "%2F")))
    }
}

/// Ansible wraps a value that came from a playbook with where it came from and whether it is
/// trusted. Nothing in a cache is trusted here.
fn untagged(json: &Json) -> Value {
    match json {
        Json::Object(entries) => match entries.get("value") {
            Some(value) if entries.contains_key("__ansible_type") => untagged(value),
            _ => Value::Map(entries.iter().map(|(key, value)| (key, untagged(value))).collect()),
        },
        Json::Array(items) => items.iter().map(untagged).collect(),
        scalar => scalar.into(),
    }
}
