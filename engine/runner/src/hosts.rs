//! The inventory as it changes during a run, and the hosts that have been asked for.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use parking_lot::RwLock;
use playbox_project::fact_cache::FactCache;
use playbox_project::inventory::{self, HostVariables, Inventory};
use playbox_value::{Map, Result, Text, Value};

use crate::host::{Facts, Host};

pub struct Hosts {
    pub inventory: RwLock<Inventory>,
    /// `playbook_dir`.
    pub folder: RwLock<Value>,
    seen: RwLock<HashMap<Text, Arc<Host>>>,
    cache: Option<FactCache>,
}

impl Hosts {
    pub fn new(inventory: Inventory, cache: Option<FactCache>) -> Self {
        if let Some(cache) = &cache {
            cache.flush(inventory.hosts().map(|host| host.name.as_str()).chain(["localhost"]));
        }
        Self { inventory: RwLock::new(inventory), folder: RwLock::default(), seen: RwLock::default(), cache }
    }

    pub fn seen(&self) -> Vec<Arc<Host>> {
        self.seen.read().values().cloned().collect()
    }

    pub fn enter_folder(&self, folder: &Path) {
        self.inventory.write().set_playbook_dir(folder);
        *self.folder.write() = folder.into();
    }

    fn state_of(&self, name: &Text) -> Arc<Host> {
        if let Some(host) = self.seen.read().get(name) {
            return host.clone();
        }
        let host = Host::new(name.clone(), self.cache.as_ref().and_then(|cache| cache.load(name)));
        self.seen.write().entry(name.clone()).or_insert_with(|| Arc::new(host)).clone()
    }

    /// The hosts of a play.
    pub fn select(&self, patterns: &Value, engine: &playbox_template::Engine) -> Result<Vec<Arc<Host>>> {
        Ok(self
            .inventory
            .read()
            .select_value(patterns, engine)?
            .into_iter()
            .map(|host| self.state_of(&host.name))
            .collect())
    }

    /// A host of the inventory, or the controller.
    pub fn named(&self, name: &str) -> Option<Arc<Host>> {
        Some(self.state_of(&self.inventory.read().host(name)?.name))
    }

    /// A task may be delegated to any address, in the inventory or not.
    pub fn delegate(&self, name: &str) -> Arc<Host> {
        self.named(name).unwrap_or_else(|| self.state_of(&name.into()))
    }

    /// Looks at the inventory's entry for a host.
    pub fn entry<R>(&self, host: &Host, look: impl FnOnce(&Inventory, &inventory::Host) -> R) -> R {
        let inventory = self.inventory.read();
        match inventory.host(&host.name) {
            Some(entry) => look(&inventory, entry),
            None => look(&inventory, &inventory::Host::unlisted(&host.name)),
        }
    }

    pub fn variables(&self, host: &Host) -> Result<HostVariables> {
        self.entry(host, Inventory::variables)
    }

    pub fn add_facts(&self, host: &Host, facts: &Map) -> Result<()> {
        host.learnt.write().facts.extend(facts);
        self.save_facts(host)
    }

    pub fn clear_facts(&self, host: &Host) -> Result<()> {
        host.learnt.write().facts = Facts::default();
        self.save_facts(host)
    }

    /// An error is only worth a warning: the run itself has the facts.
    fn save_facts(&self, host: &Host) -> Result<()> {
        self.cache.as_ref().map_or(Ok(()), |cache| cache.store(&host.name, &host.learnt.read().facts.reported))
    }
}
