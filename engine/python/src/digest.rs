//! The digests by which the lock and a policy know sandboxed code. ansible-core and libraries are left out, so that
//! they can be upgraded.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use super::Bridge;
use super::bundle::{File, Files, parent};
use super::conversation::Plugin;
use super::search::{COLLECTIONS, split};

impl Bridge {
    /// Of a module and its `module_utils`.
    pub(super) fn module_digest(&self, files: &Files) -> String {
        let core = self.installation().map(|found| found.package.join("module_utils")).unwrap_or_default();
        let is_own = |file: &File| file.path.as_ref().is_some_and(|path| !path.starts_with(&core));
        digest(files.iter().filter(|(_, file)| is_own(file)).map(|(name, file)| (name, &**file)))
    }

    /// Of a plugin's file, and of all that it imports from collections, directly or not.
    pub(super) fn plugin_digest(&self, plugin: &Plugin, source: &str) -> String {
        let name = match split(&plugin.name) {
            Some((collection, inner)) => format!("{COLLECTIONS}.{collection}.plugins.{}.{inner}", plugin.kind),
            None => plugin.name.clone(),
        };
        let own = File::new(&name, false, source);
        let (mut wanted, mut files) = (own.imports.clone(), BTreeMap::from([(name, Some(own))]));
        while let Some(name) = wanted.pop() {
            files.entry(name).or_insert_with_key(|name| {
                let file = self.collection_file(name);
                wanted.extend(file.iter().flat_map(|file| file.imports.iter().cloned()));
                wanted.extend(parent(name).map(String::from));
                file
            });
        }
        digest(files.iter().filter_map(|(name, file)| Some((name, file.as_ref()?))))
    }

    fn collection_file(&self, name: &str) -> Option<File> {
        let (collection, inner) = split(name.strip_prefix(COLLECTIONS)?.strip_prefix('.')?)?;
        let stem: PathBuf = self.collection(collection)?.join(inner.replace('.', "/"));
        let read = |path: &Path, is_package| {
            Some(File::new(name, is_package, &String::from_utf8_lossy(&self.controller.read(path).ok()?)))
        };
        read(&stem.join("__init__.py"), true).or_else(|| read(&stem.with_extension("py"), false))
    }
}

fn digest<'a>(files: impl Iterator<Item = (&'a String, &'a File)>) -> String {
    let mut hasher = Sha256::new();
    for (name, file) in files {
        hasher.update(format!("{name} {}\n", file.source.len()));
        hasher.update(&file.source);
    }
    hex::encode(hasher.finalize())
}
