//! Where playbooks, roles, task files and collections are looked for.

use std::path::{Component, Path, PathBuf};

use playbox_python::Bridge;
use playbox_template::controller::Controller;
use playbox_value::{Diagnostic, ErrorKind, Result, Span, limits};

use super::Reader;
use crate::playbook::scope::Scope;

const COLLECTIONS: &str = "ansible_collections";
const ROLE_EXTENSIONS: [&str; 3] = [".yml", ".yaml", ".json"];

/// A role's folder and what it is called.
pub(super) struct RoleFolder {
    pub name: String,
    pub collection: Option<String>,
    pub path: PathBuf,
}

impl RoleFolder {
    pub fn full_name(&self) -> String {
        self.collection.as_ref().map_or_else(|| self.name.clone(), |collection| format!("{collection}.{}", self.name))
    }
}

impl Reader<'_> {
    pub(super) fn controller(&self) -> &dyn Controller {
        &*self.loader.engine.controller
    }

    /// The `ansible_collections` folders for a playbook in `beside`.
    pub(super) fn collection_roots(&self, beside: Option<&Path>) -> Vec<PathBuf> {
        let paths = beside
            .map(|folder| folder.join("collections"))
            .into_iter()
            .chain(self.loader.settings.collections_path.clone());
        paths.map(|path| absolute(&if path.ends_with(COLLECTIONS) { path } else { path.join(COLLECTIONS) })).collect()
    }

    pub(super) fn collection_folder(&self, collection: &str, roots: &[PathBuf]) -> Option<PathBuf> {
        let (namespace, name) = collection.split_once('.')?;
        let mut folders = roots.iter().map(|root| root.join(namespace).join(name));
        let python = Bridge::of(&self.loader.engine).filter(|_| collection != "ansible.builtin");
        folders.find(|folder| self.controller().is_dir(folder)).or_else(|| python?.collection(collection))
    }

    /// The playbook that a name such as `namespace.collection.deploy` stands for.
    pub(super) fn collection_playbook(&self, name: &str, roots: &[PathBuf]) -> Option<PathBuf> {
        let stem = name.strip_suffix(".yml").or_else(|| name.strip_suffix(".yaml")).unwrap_or(name);
        let (collection, inner) = split_full_name(stem)?;
        let path = self.collection_folder(collection, roots)?.join("playbooks").join(inner.replace('.', "/"));
        self.with_extension(&path, &["", ".yml", ".yaml"], false)
    }

    pub(super) fn find_role(
        &self,
        name: &str,
        span: &Span,
        collections: &[String],
        dependant: Option<&Path>,
        scope: &Scope,
    ) -> Result<RoleFolder> {
        let in_collection = |(collection, inner): (&str, &str)| {
            let folder = self.collection_folder(collection, &scope.play.collection_roots)?;
            let path = Some(folder.join("roles").join(inner.replace('.', "/")))
                .filter(|path| self.controller().is_dir(path))?;
            Some(RoleFolder { name: file_name(&path), collection: Some(collection.to_owned()), path })
        };
        let found = match split_full_name(name) {
            Some(full) => in_collection(full),
            None if name.contains(['/', '.']) => None,
            None => collections.iter().find_map(|collection| in_collection((collection, name))),
        };
        if let Some(found) = found {
            return Ok(found);
        }

        let directory = &scope.play.directory;
        let mut folders = vec![directory.join("roles")];
        folders.extend(self.loader.settings.roles_path.iter().cloned());
        folders.extend(dependant.and_then(Path::parent).map(Path::to_owned));
        folders.push(directory.clone());
        let is_role = |path: &PathBuf| !name.is_empty() && self.controller().is_dir(path);
        // Unlike a playbook's, a role's folder is where its links lead, and so are its neighbours.
        let real = |path: PathBuf| self.controller().realpath(&path).unwrap_or(path);
        // An absolute name is found here too, and then Ansible shows it in full.
        if let Some(path) = folders.iter().map(|folder| absolute(&folder.join(name))).find(is_role).map(real) {
            return Ok(RoleFolder { name: name.to_owned(), collection: None, path });
        }
        if let Some(path) = Some(absolute(&self.controller().expand_home(name))).filter(is_role).map(real) {
            return Ok(RoleFolder { name: file_name(&path), collection: None, path });
        }
        Err(self.missing_role(name, &folders).at(span))
    }

    fn missing_role(&self, name: &str, folders: &[PathBuf]) -> Diagnostic {
        let tried: Vec<_> = folders.iter().map(|folder| folder.to_string_lossy()).collect();
        let present = folders.iter().flat_map(|folder| self.controller().list(folder).unwrap_or_default());
        Diagnostic::new(format!("the role `{name}` was not found in {}", tried.join(":")))
            .with_kind(ErrorKind::NotFound)
            .with_hint("`playbox install -r requirements.yml` installs the roles and collections of a project")
            .suggest(name, present.filter(|path| self.controller().is_dir(path)).map(|path| file_name(&path)))
    }

    /// The files of one part of a role, such as `tasks`. Variables may be a folder of files.
    pub(super) fn role_files(&self, role: &Path, part: &str, entry: Option<&str>) -> Result<Vec<PathBuf>> {
        let (folder, name) = (role.join(part), entry.unwrap_or("main"));
        let path = absolute(&folder.join(name));
        if !path.starts_with(&folder) {
            return Err(Diagnostic::new(format!("`{name}` is outside the role's folder {}", folder.display())));
        }
        let extensions = if entry.is_some() { ["", ".yml", ".yaml", ".json"] } else { [".yml", ".yaml", ".json", ""] };
        let mut files = Vec::new();
        match self.with_extension(&path, &extensions, matches!(part, "defaults" | "vars")) {
            Some(found) => self.gather_files(found, 0, &mut files)?,
            None if name == "main" => {}
            None => {
                let present = self.controller().list(&folder).unwrap_or_default();
                let stems = present.iter().filter_map(|path| path.file_stem()?.to_str());
                let fault = Diagnostic::new(format!("the role {} has no file {part}/{name}", role.display()));
                return Err(fault.with_kind(ErrorKind::NotFound).suggest(name, stems));
            }
        }
        Ok(files)
    }

    fn gather_files(&self, path: PathBuf, depth: usize, files: &mut Vec<PathBuf>) -> Result<()> {
        if !self.controller().is_dir(&path) {
            files.push(path);
            return Ok(());
        }
        if depth > limits::NESTING {
            return Err(Diagnostic::limit(format!("the folders at {} are nested too deeply", path.display())));
        }
        let entries =
            self.controller().list(&path).map_err(|error| Diagnostic::io("cannot list", path.display(), &error))?;
        for entry in entries {
            let name = file_name(&entry);
            let is_data =
                ROLE_EXTENSIONS.iter().any(|extension| name.ends_with(extension)) && self.controller().is_file(&entry);
            if !name.starts_with('.') && !name.ends_with('~') && (is_data || !name.contains('.')) {
                self.gather_files(entry, depth + 1, files)?;
            }
        }
        Ok(())
    }

    /// The first of `path` with each ending that exists.
    pub(super) fn with_extension(&self, path: &Path, endings: &[&str], allow_folder: bool) -> Option<PathBuf> {
        let candidates = endings.iter().map(|ending| {
            let mut name = path.as_os_str().to_owned();
            name.push(ending);
            PathBuf::from(name)
        });
        candidates
            .into_iter()
            .find(|path| self.controller().metadata(path).is_ok_and(|found| allow_folder || !found.is_dir()))
    }

    /// The file that `import_tasks` or `include_tasks` names, or else where it was expected.
    /// In a role, an import prefers the folder of the file that it is in, and an include does not.
    pub(super) fn find_tasks(&self, name: &str, span: &Span, scope: &Scope, is_import: bool) -> PathBuf {
        let name = self.controller().expand_home(name);
        let playbook = &scope.play.directory;
        let part = if scope.in_handlers { "handlers" } else { "tasks" };
        let nearest = scope.include_folders.first().cloned();
        // Quirk: each folder is first tried with `tasks` added, so `../next.yml` finds a file beside this one.
        let around = |folder: &Path| [folder.join(part), folder.to_owned()];
        let mut folders = Vec::new();
        match &scope.role {
            None => folders.extend(nearest.into_iter().chain([playbook.clone()])),
            Some(role) => {
                // Quirk: for an import in a file that was itself imported or included, the playbook's folder beats the role's.
                if let Some(nearest) = nearest.filter(|_| is_import) {
                    folders.extend([&nearest, playbook].into_iter().flat_map(|folder| around(folder)));
                }
                folders.extend([role.path.join(part), role.path.join("tasks"), role.path.clone()]);
                folders.extend(around(playbook));
            }
        }
        let own_folder = span.path().parent().unwrap_or(playbook);
        folders.extend(scope.include_folders.iter().map(PathBuf::as_path).chain([own_folder]).flat_map(around));
        let mut candidates = folders.iter().map(|folder| absolute(&folder.join(&name)));
        candidates.find(|path| self.controller().exists(path)).unwrap_or_else(|| absolute(&own_folder.join(&name)))
    }
}

/// The collection that a file is in.
pub(super) fn collection_of(path: &Path, roots: &[PathBuf]) -> Option<String> {
    let mut parts = roots.iter().find_map(|root| path.parent()?.strip_prefix(root).ok())?.iter();
    Some(format!("{}.{}", parts.next()?.to_str()?, parts.next()?.to_str()?))
}

/// The collection and the rest of a name such as `namespace.collection.thing`.
fn split_full_name(name: &str) -> Option<(&str, &str)> {
    let is_word = |part: &str| !part.is_empty() && !part.contains('/');
    let (second_dot, _) = name.match_indices('.').nth(1).filter(|_| name.split('.').all(is_word))?;
    Some((&name[..second_dot], &name[second_dot + 1..]))
}

/// Like Ansible, takes `..` out of a path by its text, and follows no links.
pub(super) fn absolute(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for component in std::path::absolute(path).as_deref().unwrap_or(path).components() {
        match component {
            Component::ParentDir => drop(plain.pop()),
            other => plain.push(other),
        }
    }
    plain
}

fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}
