//! The documentation that is written into Ansible's modules and plugins. It is read from their files: nothing runs.

mod literal;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use playbox_context::Context;
use playbox_python::Bridge;
use playbox_template::controller::Controller;
use playbox_value::{Diagnostic, Error, Result, Source, yaml};
use serde_json::{Value as Json, json};

use crate::setup::Setup;

pub const BUILTIN: &str = "ansible.builtin";

/// The types of plugin that have documentation.
pub const TYPES: [&str; 15] = [
    "become",
    "cache",
    "callback",
    "cliconf",
    "connection",
    "filter",
    "httpapi",
    "inventory",
    "lookup",
    "module",
    "netconf",
    "shell",
    "strategy",
    "test",
    "vars",
];

/// Fragments that extend fragments deeper than this are taken for a circle.
const DEEPEST: usize = 8;

/// The plugins of one type that a run would find.
pub struct Plugins {
    controller: Arc<dyn Controller>,
    context: Context,
    finder: Arc<Bridge>,
    /// The name of their folder in a collection.
    folder: String,
    /// The project's own folders and the configured ones.
    own: Vec<PathBuf>,
}

impl Setup {
    /// `kind` is one of [`TYPES`], `project` stands in for a playbook's folder, and `libraries` hold more modules.
    pub fn plugins(&self, kind: &str, project: Option<&Path>, libraries: &[PathBuf]) -> crate::Result<Plugins> {
        let settings = &self.configuration.settings;
        let project = project.or(settings.playbook_dir.as_deref());
        let configured: &[PathBuf] = match kind {
            "become" => &settings.become_plugins,
            "callback" => &settings.callback_plugins,
            "connection" => &settings.connection_plugins,
            "filter" => &settings.filter_plugins,
            "inventory" => &settings.inventory_plugin_path,
            "lookup" => &settings.lookup_plugins,
            "module" => &[libraries, &settings.library].concat(),
            "strategy" => &settings.strategy_plugins,
            "test" => &settings.test_plugins,
            "vars" => &settings.vars_plugins,
            _ => &[],
        };
        let (folder, beside) =
            if kind == "module" { ("modules", "library".into()) } else { (kind, format!("{kind}_plugins")) };
        let own = project.map(|project| project.join(beside)).into_iter().chain(configured.iter().cloned()).collect();
        let finder = self.finder(project)?;
        if kind != "module" && finder.collection(BUILTIN).is_none() {
            let warning = Diagnostic::warning("ansible-core was not found, so its own plugins have no documentation");
            self.outside.context.warn(warning.with_hint("`playbox install --type python` fetches it"));
        }
        Ok(Plugins {
            controller: self.controller().clone(),
            context: self.outside.context.clone(),
            finder,
            folder: folder.into(),
            own,
        })
    }
}

impl Plugins {
    /// Each one's name and file. Those that are in no collection have short names.
    pub fn all(&self) -> BTreeMap<String, PathBuf> {
        let mut found = BTreeMap::new();
        self.own.iter().for_each(|folder| self.gather(folder, None, &mut found));
        let roots = self.finder.collection_roots();
        let places = roots.iter().flat_map(|root| self.list(root)).flat_map(|namespace| self.list(&namespace));
        let name = |place: PathBuf| Some(format!("{}.{}", stem(place.parent()?), stem(&place)));
        for collection in places.filter_map(name).chain([BUILTIN.into()]) {
            self.folder_of(&collection, &self.folder).inspect(|it| self.gather(it, Some(&collection), &mut found));
        }
        found
    }

    /// A plugin's full name and its file, by any name that a task may use.
    pub fn find(&self, name: &str) -> Option<(String, PathBuf)> {
        let short = name.strip_prefix("ansible.legacy.").unwrap_or(name);
        let routed = self.finder.redirects(&self.folder, short);
        let mut all = self.all();
        [short.to_owned()].into_iter().chain(routed).find_map(|name| all.remove_entry(&name))
    }

    /// The first line of a plugin's page.
    pub fn summary(&self, file: &Path) -> Option<String> {
        Some(self.part(file, "DOCUMENTATION").ok()?["short_description"].as_str()?.trim().to_owned())
    }

    /// All of it, in the form that `ansible-doc --json` gives.
    pub fn page(&self, name: &str, file: &Path) -> Result<Json> {
        let mut doc = self.part(file, "DOCUMENTATION")?;
        if !doc.is_object() {
            return Err(Error::new(format!("{} has no documentation", file.display())));
        }
        self.extend(&mut doc, 0).map_err(|error| error.context(file.display()))?;
        let collection: Vec<_> = name.splitn(3, '.').collect();
        doc["collection"] = collection.get(..2).map(|words| words.join(".")).unwrap_or_default().into();
        (doc["filename"], doc["plugin_name"]) = (file.to_string_lossy().into(), name.into());
        let examples = match is_python(file) {
            true => literal::assigned(self.read(file)?.text(), "EXAMPLES").into(),
            false => self.part(file, "EXAMPLES")?,
        };
        Ok(json!({"doc": doc, "examples": examples, "metadata": null, "return": self.part(file, "RETURN")?}))
    }

    fn list(&self, folder: &Path) -> Vec<PathBuf> {
        self.controller.list(folder).unwrap_or_default()
    }

    fn read(&self, file: &Path) -> Result<Arc<Source>> {
        let bytes = self.controller.read(file).map_err(|error| Error::io("cannot read", file.display(), &error))?;
        Source::from_bytes(file, bytes, false)
    }

    fn folder_of(&self, collection: &str, kind: &str) -> Option<PathBuf> {
        let plugins = if collection == BUILTIN && kind == "modules" { "" } else { "plugins" };
        Some(self.finder.collection(collection)?.join(plugins).join(kind))
    }

    /// The first of a name wins, and a YAML file beside a plugin documents it in the place of its code.
    fn gather(&self, folder: &Path, prefix: Option<&str>, found: &mut BTreeMap<String, PathBuf>) {
        let mut paths = self.list(folder);
        paths.sort_by_key(|path| is_python(path));
        for path in paths.into_iter().filter(|path| !stem(path).starts_with(['_', '.'])) {
            let name = prefix.map_or(stem(&path), |prefix| format!("{prefix}.{}", stem(&path)));
            if self.controller.symlink_metadata(&path).is_ok_and(|entry| entry.is_dir()) {
                prefix.inspect(|_| self.gather(&path, Some(&name), found));
            } else if self.is_plugin(&path, prefix) {
                found.entry(name).or_insert(path);
            }
        }
    }

    fn is_plugin(&self, file: &Path, collection: Option<&str>) -> bool {
        // A file of filters or tests holds several, and Ansible's own folders hold helpers too.
        let may_be_other = matches!(&*self.folder, "filter" | "test") || collection == Some(BUILTIN);
        let is_documented =
            || self.read(file).is_ok_and(|code| literal::assigned(code.text(), "DOCUMENTATION").is_some());
        match file.extension().and_then(|end| end.to_str()) {
            Some("py") => !may_be_other || is_documented(),
            end => matches!(end, Some("yml" | "yaml")),
        }
    }

    /// A part that is written as YAML, or null if there is none.
    fn part(&self, file: &Path, name: &str) -> Result<Json> {
        let source = self.read(file)?;
        let parse = |text: &str| {
            let value = yaml::load(text).map_err(|error| error.context(format!("{name} in {}", file.display())))?;
            Ok(value.to_json())
        };
        match is_python(file) {
            true => literal::assigned(source.text(), name).map_or(Ok(Json::Null), |text| parse(&text)),
            false => Ok(parse(source.text())?.get(name).cloned().unwrap_or_default()),
        }
    }

    /// Adds what `extends_documentation_fragment` names.
    fn extend(&self, doc: &mut Json, depth: usize) -> Result<()> {
        let names = match doc.as_object_mut().and_then(|doc| doc.remove("extends_documentation_fragment")) {
            Some(Json::Array(names)) => names,
            name => Vec::from_iter(name),
        };
        for name in names.iter().filter_map(Json::as_str).map(str::trim) {
            let missing = || Error::new(format!("the documentation fragment `{name}` was not found"));
            let (file, part) = self.fragment(name).filter(|_| depth < DEEPEST).ok_or_else(missing)?;
            let mut fragment = self.part(&file, &part)?;
            if !fragment.is_object() {
                let reason = format!("{} does not write {part} out as a string", file.display());
                self.context.warn(Diagnostic::warning(format!("the fragment `{name}` is left out: {reason}")));
                continue;
            }
            self.extend(&mut fragment, depth + 1)?;
            merge(doc, fragment, 0);
        }
        Ok(())
    }

    /// The file of `[COLLECTION.]NAME[.PART]`, and the name of the part.
    fn fragment(&self, name: &str) -> Option<(PathBuf, String)> {
        let file = |name: &str| {
            let name = self.finder.redirects("doc_fragments", name).pop()?;
            let [namespace, collection, inner] = name.splitn(3, '.').collect::<Vec<_>>()[..] else { return None };
            let folder = self.folder_of(&format!("{namespace}.{collection}"), "doc_fragments")?;
            Some(folder.join(format!("{}.py", inner.replace('.', "/")))).filter(|file| self.controller.is_file(file))
        };
        let whole = file(name).map(|file| (file, "DOCUMENTATION".into()));
        whole.or_else(|| name.rsplit_once('.').and_then(|(name, part)| Some((file(name)?, part.to_uppercase()))))
    }
}

/// What the plugin says itself wins, down to each key of an option. Its notes and the like are added to.
fn merge(doc: &mut Json, fragment: Json, depth: usize) {
    match (doc, fragment) {
        (Json::Object(own), Json::Object(more)) if depth < 3 => {
            for (key, value) in more {
                merge(own.entry(key).or_insert(Json::Null), value, depth + 1);
            }
        }
        (Json::Array(own), Json::Array(more)) if depth == 1 => own.extend(more),
        (missing @ Json::Null, value) => *missing = value,
        _ => {}
    }
}

fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

fn is_python(path: &Path) -> bool {
    path.extension().is_some_and(|end| end == "py")
}
