//! What sandboxed Python may read of the controller: code, and the data that libraries keep beside it.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};

use playbox_sandbox::python::{Files, Library};

use super::Bridge;
use super::search::COLLECTIONS;

/// The folders of a project or a role that hold code.
const OWN: [&str; 9] = [
    "callback_plugins",
    "library",
    "module_utils",
    "action_plugins",
    "filter_plugins",
    "test_plugins",
    "lookup_plugins",
    "inventory_plugins",
    "vars_plugins",
];

/// A collection may be a checkout, with secrets in the rest of it.
const OF_COLLECTION: [&str; 4] = ["plugins", "meta", "MANIFEST.json", "galaxy.yml"];

pub(super) enum Root {
    /// Only its Python files can be read.
    Own(PathBuf),
    /// An `ansible_collections`.
    Collections(PathBuf),
    /// A folder of Python's search path.
    Site(PathBuf),
}

struct Readable(Weak<Bridge>);

pub(super) fn of(bridge: Weak<Bridge>) -> Arc<Library> {
    Arc::new(Library::new(Readable(bridge)))
}

impl Bridge {
    pub fn library(&self) -> Arc<Library> {
        self.library.clone()
    }

    /// Where the guest looks for libraries, as it sees those folders.
    pub fn search_path(&self) -> Vec<String> {
        self.sites().iter().map(|site| Library::guest_path(site)).collect()
    }

    fn sites(&self) -> Vec<PathBuf> {
        self.installation().iter().flat_map(|found| &found.sites).cloned().collect()
    }

    fn roots(&self) -> Arc<[Root]> {
        let find = || {
            let configured = &self.configured;
            let own = OWN.iter().flat_map(|name| self.own_folders(name, &[]));
            let lists = [&configured.library, &configured.module_utils, &configured.action_plugins];
            let plugins = [
                &configured.callback_plugins,
                &configured.filter_plugins,
                &configured.test_plugins,
                &configured.lookup_plugins,
                &configured.inventory_plugins,
                &configured.vars_plugins,
            ];
            let own = own.chain(lists.into_iter().chain(plugins).flatten().cloned());
            let collections =
                self.collection_paths().into_iter().chain(self.sites()).map(|path| path.join(COLLECTIONS));
            let collections = collections.map(|path| Root::Collections(Library::plain(&path)));
            let sites = self.sites().into_iter().map(|site| Root::Site(Library::plain(&site)));
            collections.chain(sites).chain(own.map(|folder| Root::Own(Library::plain(&folder)))).collect()
        };
        self.roots.lock().get_or_insert_with(find).clone()
    }

    /// Whether `path`, a folder or not, belongs to `root`.
    fn is_within(&self, root: &Root, path: &Path, is_folder: bool) -> bool {
        let (Root::Own(folder) | Root::Collections(folder) | Root::Site(folder)) = root;
        let Ok(inner) = path.strip_prefix(folder) else { return false };
        let (parts, Ok(real)) = (Vec::from_iter(inner), self.controller.realpath(path)) else { return false };
        if !is_folder && [path, &real].iter().all(|path| path.extension().is_some_and(|end| end == "py")) {
            return !self.is_lure(root, parts.len(), path, &real);
        }
        // A collection or a package may be a link, but no link within it leads out.
        let depth = match root {
            Root::Own(_) if is_folder => 0,
            Root::Collections(_) if parts.len() <= 2 => return is_folder,
            Root::Collections(_) if OF_COLLECTION.iter().any(|name| parts[2] == *name) => 2,
            Root::Site(_) if parts.is_empty() => 0,
            Root::Site(site) if parts[0] != COLLECTIONS && self.is_package(&site.join(parts[0]), is_folder) => 1,
            _ => return false,
        };
        let home = parts[..depth].iter().fold(folder.clone(), |home, part| home.join(part));
        self.controller.realpath(&home).is_ok_and(|home| real.starts_with(home))
    }

    /// Whether a link leads out of its role, project or collection, to Python that is none of Ansible's: an application's
    /// settings, for one. `depth` is how far below `root` the `path` is.
    fn is_lure(&self, root: &Root, depth: usize, path: &Path, real: &Path) -> bool {
        let homes = match root {
            Root::Own(folder) => [Some(folder.as_path()), folder.parent()],
            Root::Collections(_) => [path.ancestors().nth(depth.saturating_sub(2)), None],
            Root::Site(_) => return path.components().any(|part| part.as_os_str() == COLLECTIONS),
        };
        let holds = |home: &Path| real == path || self.controller.realpath(home).is_ok_and(|it| real.starts_with(it));
        let is_ansibles = |source: Vec<u8>| {
            let source = String::from_utf8_lossy(&source);
            ["from ansible", "import ansible", "class FilterModule", "class TestModule"]
                .iter()
                .any(|it| source.contains(it))
        };
        !homes.into_iter().flatten().any(holds) && !self.controller.read(real).is_ok_and(is_ansibles)
    }

    /// `PYTHONPATH` may name a folder that holds much else. A folder is let pass, as it may be a namespace.
    fn is_package(&self, top: &Path, is_for_folder: bool) -> bool {
        let is_installed = top.parent().is_some_and(|site| site.to_string_lossy().ends_with("-packages"));
        let describes = top.extension().is_some_and(|end| end == "dist-info" || end == "egg-info" || end == "so");
        is_for_folder || is_installed || describes || self.controller.is_file(&top.join("__init__.py"))
    }
}

impl Readable {
    fn admit(&self, path: &Path) -> io::Result<(Arc<Bridge>, Option<u64>)> {
        let bridge = self.0.upgrade().ok_or(io::ErrorKind::NotFound)?;
        let metadata = bridge.controller.metadata(path)?;
        let is_within = |root| bridge.is_within(root, path, metadata.is_dir());
        if !(metadata.is_dir() || metadata.is_file()) || !bridge.roots().iter().any(is_within) {
            return Err(io::ErrorKind::NotFound.into());
        }
        Ok((bridge, metadata.is_file().then_some(metadata.len())))
    }
}

impl Files for Readable {
    fn size(&self, path: &Path) -> io::Result<Option<u64>> {
        Ok(self.admit(path)?.1)
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<PathBuf>> {
        self.admit(folder)?.0.controller.list(folder)
    }

    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.admit(path)?.0.controller.read(path)
    }
}
