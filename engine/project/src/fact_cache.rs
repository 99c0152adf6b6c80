//! The `jsonfile` fact cache, in files that Ansible reads and writes too.

use std::path::PathBuf;
use std::sync::Arc;

use playbox_template::controller::Controller;
use playbox_value::{Error, Map, Result, Value, json};

use crate::config::Settings;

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

    /// Empties a flushed cache of these hosts at once, so that a later run finds nothing of those that this one leaves alone.
    pub fn flush<'a>(&self, hosts: impl Iterator<Item = &'a str>) {
        if self.flushed {
            hosts.for_each(|host| drop(self.load(host)));
        }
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
        let mut facts = json::load(str::from_utf8(&self.controller.read(path).ok()?).ok()?).ok()?;
        if let Some(Value::Str(payload)) = facts.get(PAYLOAD) {
            facts = json::load(&payload).ok()?;
        }
        untagged(&facts).to_map()
    }

    pub fn store(&self, host: &str, facts: &Map) -> Result<()> {
        let path = self.path(VERSION, host);
        let payload = serde_json::to_string(facts).map_err(|error| Error::new(error.to_string()))?;
        let content = serde_json::json!({ PAYLOAD: payload }).to_string();
        let written = self.controller.write(&path, content.as_bytes(), 0o644);
        written.map_err(|error| Error::io("cannot write the fact cache", path.display(), &error))
    }

    fn path(&self, version: &str, host: &str) -> PathBuf {
        self.folder.join(format!("{}{version}{}", self.prefix, host.replace('/', "%2F")))
    }
}

/// Ansible wraps a value that came from a playbook with where it came from and whether it is
/// trusted. Nothing in a cache is trusted here.
fn untagged(cached: &Value) -> Value {
    match cached.get("__ansible_type").and(cached.get("value")) {
        Some(value) => untagged(&value),
        None => cached.try_map_items(|item| Ok(untagged(item))).unwrap_or_default(),
    }
}
