//! What surrounds a list of tasks while it is loaded.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use playbox_value::{Map, Value};

use super::{Keywords, Role, Setting};

/// What all of a play's tasks share, those that are included at run time too.
#[derive(Debug, Default)]
pub(super) struct PlayContext {
    /// As written: its `name`, or else its `hosts`.
    pub name: Option<Value>,
    pub directory: PathBuf,
    /// The `ansible_collections` folders, best first.
    pub collection_roots: Vec<PathBuf>,
    /// The collection that the playbook is in.
    pub own_collection: Option<String>,
    pub vars: Map,
    pub vars_files: Vec<Setting>,
    /// Those of `vars_files` that can be found without a host, read when first needed.
    pub file_vars: OnceLock<Map>,
    /// The defaults and the variables of each public role that is known at load time.
    pub exports: Mutex<Vec<(Map, Map)>>,
}

#[derive(Clone, Debug)]
pub(super) struct Scope {
    pub play: Arc<PlayContext>,
    pub keywords: Arc<Keywords>,
    pub vars: Map,
    pub include_params: Map,
    pub role: Option<Arc<Role>>,
    /// The folders of the task files that lead here within the role or play, nearest first.
    pub include_folders: Arc<[PathBuf]>,
    pub search_path: Arc<[PathBuf]>,
    pub in_handlers: bool,
    /// Levels of playbooks, roles, task files and blocks.
    pub depth: usize,
}

impl Scope {
    pub fn new(play: PlayContext, depth: usize) -> Scope {
        Scope {
            search_path: [play.directory.clone()].into(),
            play: Arc::new(play),
            keywords: Arc::default(),
            vars: Map::new(),
            include_params: Map::new(),
            role: None,
            include_folders: Arc::default(),
            in_handlers: false,
            depth,
        }
    }

    /// The scope of the tasks in `file`.
    pub fn in_file(&self, file: &Path) -> Scope {
        let roles = self.role.iter().flat_map(|role| std::iter::once(&**role).chain(role.ancestors()));
        let folders = roles.map(|role| role.path.as_path()).chain(file.parent()).chain([self.play.directory.as_path()]);
        Scope { search_path: distinct(folders), ..self.clone() }
    }

    /// The scope of the tasks in a file that is imported or included.
    pub fn in_included_file(&self, file: &Path) -> Scope {
        let folders = file.parent().into_iter().chain(self.include_folders.iter().map(PathBuf::as_path));
        Scope { include_folders: distinct(folders), ..self.in_file(file) }
    }
}

fn distinct<'a>(paths: impl Iterator<Item = &'a Path>) -> Arc<[PathBuf]> {
    paths.collect::<indexmap::IndexSet<_>>().into_iter().map(Path::to_owned).collect()
}
