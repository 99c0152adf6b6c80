//! Where Python is looked for: the project's own folders, collections, and the redirects between them.

use std::path::{Path, PathBuf};

use playbox_value::{Map, Value, yaml};

use super::Bridge;

pub const BUILTIN: &str = "ansible.builtin";
pub const COLLECTIONS: &str = "ansible_collections";

/// More redirects in a row than this are taken for a circle.
const MOST_REDIRECTS: usize = 16;

/// A full name's collection, and the rest.
pub fn split(name: &str) -> Option<(&str, &str)> {
    let (dot, _) = name.match_indices('.').nth(1)?;
    Some((&name[..dot], &name[dot + 1..]))
}

/// The name without `ansible.legacy.`, unless it could lead out of a folder.
pub fn plain(name: &str) -> Option<&str> {
    let is_word = |word: &str| !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || matches!(c, '_' | '-'));
    name.split('.').all(is_word).then(|| name.strip_prefix("ansible.legacy.").unwrap_or(name))
}

impl Bridge {
    /// The folders called `name` beside playbooks and in roles, and then the configured ones.
    pub(super) fn own_folders(&self, name: &str, configured: &[PathBuf]) -> Vec<PathBuf> {
        self.folders.read().iter().map(|folder| folder.join(name)).chain(configured.iter().cloned()).collect()
    }

    /// The folders that hold an `ansible_collections`, but for those of Python itself.
    pub(super) fn collection_paths(&self) -> Vec<PathBuf> {
        let paths = self.own_folders("collections", &self.configured.collections).into_iter();
        let above =
            |path: PathBuf| path.parent().filter(|_| path.ends_with(COLLECTIONS)).map_or(path.clone(), Path::to_owned);
        paths.map(above).filter(|path| self.controller.is_dir(&path.join(COLLECTIONS))).collect()
    }

    /// Each `ansible_collections` folder, in the order that they are searched.
    pub fn collection_roots(&self) -> Vec<PathBuf> {
        let sites = self.installation().into_iter().flat_map(|installation| installation.sites.clone());
        let roots = self.collection_paths().into_iter().chain(sites).map(|path| path.join(COLLECTIONS));
        roots.filter(|root| self.controller.is_dir(root)).collect()
    }

    /// A collection's folder. It may be one that came with the `ansible` package.
    pub fn collection(&self, name: &str) -> Option<PathBuf> {
        if name == BUILTIN {
            return Some(self.installation()?.package.clone());
        }
        let inner = Path::new(COLLECTIONS).join(plain(name)?.replace('.', "/"));
        let among =
            |paths: &[PathBuf]| paths.iter().map(|path| path.join(&inner)).find(|path| self.controller.is_dir(path));
        among(&self.collection_paths()).or_else(|| among(&self.installation()?.sites))
    }

    /// Where a plugin with this full name would be, without an extension.
    pub(super) fn stem(&self, kind: &str, name: &str) -> Option<PathBuf> {
        let (collection, inner) = split(name)?;
        let plugins = if collection == BUILTIN && kind == "modules" { "" } else { "plugins" };
        Some(self.collection(collection)?.join(plugins).join(kind).join(inner.replace('.', "/")))
    }

    /// What a collection says of one of its names, such as its `redirect`.
    pub(super) fn route(&self, kind: &str, name: &str, key: &str) -> Option<Value> {
        let (collection, inner) = split(name)?;
        let read = || {
            let file = if collection == BUILTIN { "config/ansible_builtin_runtime.yml" } else { "meta/runtime.yml" };
            let text = self.controller.read(&self.collection(collection)?.join(file)).ok()?;
            yaml::load(&String::from_utf8_lossy(&text)).ok()?.get("plugin_routing")?.to_map()
        };
        let mut routes = self.routes.lock();
        let routes: &Map = routes.entry(collection.into()).or_insert_with(|| read().unwrap_or_default());
        routes.get(kind)?.get(inner)?.get(key)
    }

    /// A name in full, and then each that it is redirected to.
    pub fn redirects(&self, kind: &str, name: &str) -> Vec<String> {
        let first = if name.contains('.') { name.to_owned() } else { format!("{BUILTIN}.{name}") };
        let next = |name: &String| Some(plain(self.route(kind, name, "redirect")?.as_str()?)?.to_owned());
        std::iter::successors(Some(first), next).take(MOST_REDIRECTS).collect()
    }
}
