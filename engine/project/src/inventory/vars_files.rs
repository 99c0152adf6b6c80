//! The `group_vars` and `host_vars` of one folder. Each is listed once, and each file is read once.

use std::collections::HashMap;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use playbox_value::{Error, Map, Result, Value, limits};

use super::Inventory;

#[derive(Clone, Copy)]
pub(super) enum Owner {
    Group,
    Host,
}

type Files = Vec<(Arc<Path>, Map)>;
/// Each entry of a folder by its name, with its variables once they have been asked for.
type Listing = HashMap<String, (PathBuf, OnceLock<Result<Files>>)>;

pub(super) struct VarsFolder {
    path: PathBuf,
    listings: [OnceLock<Result<Listing>>; 2],
    /// What vars plugins have given, by what they were asked.
    answers: Mutex<HashMap<String, Arc<OnceLock<Result<Map>>>>>,
}

impl VarsFolder {
    pub fn new(path: PathBuf) -> Self {
        Self { path, listings: Default::default(), answers: Mutex::default() }
    }

    /// Asks a vars plugin each question only once.
    pub fn remembered(&self, question: String, ask: impl FnOnce() -> Result<Map>) -> Result<Map> {
        let answer = self.answers.lock().unwrap_or_else(PoisonError::into_inner).entry(question).or_default().clone();
        answer.get_or_init(ask).clone()
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The files for a group or a host. Of `name`, `name.yml`, `name.yaml` and `name.json`, only the first counts.
    pub fn read(&self, inventory: &Inventory, owner: Owner, name: &str) -> Result<&[(Arc<Path>, Map)]> {
        let listing = self.listings[owner as usize].get_or_init(|| self.list(inventory, owner));
        let listing = listing.as_ref().map_err(Error::clone)?;
        if listing.is_empty() {
            return Ok(&[]);
        }
        let extensions = &inventory.settings.yaml_extensions;
        let with_extension = || extensions.iter().find_map(|extension| listing.get(&format!("{name}{extension}")));
        let Some((path, files)) = listing.get(name).or_else(with_extension) else { return Ok(&[]) };
        let files = files.get_or_init(|| {
            let mut files = Vec::new();
            collect(inventory, path, 0, &mut files).map(|()| files)
        });
        files.as_deref().map_err(Error::clone)
    }

    fn list(&self, inventory: &Inventory, owner: Owner) -> Result<Listing> {
        let folder = self.path.join(["group_vars", "host_vars"][owner as usize]);
        let entry = |path: PathBuf| Some((path.file_name()?.to_str()?.to_owned(), (path, OnceLock::new())));
        match inventory.engine.controller.list(&folder) {
            Ok(paths) => Ok(paths.into_iter().filter_map(entry).collect()),
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(Listing::new()),
            Err(error) => Err(Error::io("cannot list", folder.display(), &error)),
        }
    }
}

/// Reads a file, or a folder's files in the order of their names, at any depth.
fn collect(inventory: &Inventory, path: &Path, depth: usize, files: &mut Files) -> Result<()> {
    let controller = &inventory.engine.controller;
    if !controller.is_dir(path) {
        let node = inventory.settings.parse_yaml(&inventory.engine, &inventory.engine.read_source(path)?)?;
        match node.to_value() {
            Value::Map(vars) => files.push((path.into(), vars)),
            nothing if !nothing.is_truthy() => {}
            _ => return Err(node.error(format!("a file of variables must be a mapping, not a {}", node.type_name()))),
        }
        return Ok(());
    }
    if depth == limits::NESTING {
        return Err(Error::limit(format!("{} is more than {depth} folders deep", path.display())));
    }
    for entry in controller.list(path).map_err(|error| Error::io("cannot list", path.display(), &error))? {
        let name = entry.file_name().unwrap_or_default().to_string_lossy();
        let is_yaml = || inventory.settings.yaml_extensions.iter().any(|extension| name.ends_with(extension));
        let is_wanted = entry.extension().is_none() || is_yaml() && controller.is_file(&entry);
        if is_wanted && !name.starts_with('.') && !name.ends_with('~') {
            collect(inventory, &entry, depth + 1, files)?;
        }
    }
    Ok(())
}
