//! Starts a new role or collection, from playbox's own skeleton or from the user's.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use playbox_pattern::Flags;
use playbox_template::{Engine, Options};
use playbox_value::{Error, Map, Result, Value};

use super::requirements::is_collection_name;
use super::{failed, tree};

/// Each path, which for a folder ends with a slash, and its text. `SPACE`, `NAME` and `QUOTED` stand for the names.
type Files = &'static [(&'static str, &'static str)];

const ROLE: Files = &[
    ("README.md", "# NAME\n\nSay what this role does, which variables it takes, and how a playbook uses it.\n"),
    ("defaults/main.yml", "---\n# The variables that users of the role may override.\n"),
    ("files/", ""),
    ("handlers/main.yml", "---\n# The handlers that the role's tasks notify.\n"),
    (
        "meta/main.yml",
        "---\ngalaxy_info:\n  author: your name\n  description: What the role does\n  license: MIT\n  \
         min_ansible_version: \"2.16\"\n  galaxy_tags: []\n\ndependencies: []\n",
    ),
    ("tasks/main.yml", "---\n# The role's tasks.\n"),
    ("templates/", ""),
    ("tests/inventory", "localhost\n"),
    ("tests/test.yml", "---\n- name: Apply the role\n  hosts: localhost\n  roles:\n    - QUOTED\n"),
    ("vars/main.yml", "---\n# The variables that users of the role should leave alone.\n"),
];

const COLLECTION: Files = &[
    ("README.md", "# SPACE.NAME\n\nSay what this collection holds, and how a playbook uses it.\n"),
    ("docs/", ""),
    (
        "galaxy.yml",
        "---\nnamespace: \"SPACE\"\nname: QUOTED\nversion: 1.0.0\nreadme: README.md\nauthors:\n  - your name\n\
         description: What the collection holds\nlicense:\n  - MIT\ntags: []\n\
         # Other collections, each with a range of versions.\ndependencies: {}\n\
         # Patterns for the paths that a build leaves out.\nbuild_ignore: []\n",
    ),
    ("meta/runtime.yml", "---\nrequires_ansible: \">=2.16.0\"\n"),
    ("plugins/README.md", "# Plugins\n\nEach type has a folder here, such as `modules`, `filter` or `lookup`.\n"),
    ("roles/", ""),
];

pub struct Start {
    pub name: String,
    pub is_collection: bool,
    /// The folder to make it in.
    pub parent: PathBuf,
    /// A folder to copy, in which the files that end with `.j2` are templates.
    pub skeleton: Option<PathBuf>,
    /// Regular expressions for the skeleton's paths that are not copied.
    pub ignored: Vec<String>,
    /// For the skeleton's templates.
    pub variables: Map,
    /// Write into a folder that exists. Its other files stay.
    pub force: bool,
}

enum Content {
    Folder,
    Text(String),
    Rendered { template: PathBuf, text: String },
    Copy(PathBuf),
    Link(PathBuf),
}

impl Start {
    /// All is rendered before anything is written, so a faulty template leaves nothing behind.
    pub fn make(&self, engine: &Engine) -> Result<()> {
        if self.is_collection && !is_collection_name(&self.name) {
            let error = Error::new(format!("`{}` is not the name of a collection", self.name));
            return Err(error.with_hint("write NAMESPACE.NAME, each of letters, digits and underscores"));
        }
        let place = self.parent.join(if self.is_collection { self.name.replace('.', "/") } else { self.name.clone() });
        if place.symlink_metadata().is_ok() && !self.force {
            let error = Error::new(format!("{} exists already", place.display()));
            return Err(error.with_hint("--force writes the skeleton's files over those that are there"));
        }
        let entries = match &self.skeleton {
            Some(skeleton) => self.read(engine, skeleton)?,
            None => self.built_in(),
        };
        fs::create_dir_all(&place).map_err(failed("cannot make", &place))?;
        entries.iter().try_for_each(|(name, content)| put(&place.join(name), content))
    }

    /// The namespace, which a role lacks, and the name.
    fn names(&self) -> (&str, &str) {
        self.name.split_once('.').filter(|_| self.is_collection).unwrap_or(("", &self.name))
    }

    fn built_in(&self) -> Vec<(PathBuf, Content)> {
        let (namespace, name) = self.names();
        let quoted = serde_json::Value::from(name).to_string();
        // A word at a time, so that nothing in the user's own names is replaced.
        let fill = |word: &str| match word.trim_matches(|letter: char| !letter.is_ascii_uppercase()) {
            "NAME" => word.replace("NAME", name),
            "SPACE" => word.replace("SPACE", namespace),
            "QUOTED" => word.replace("QUOTED", &quoted),
            _ => word.to_owned(),
        };
        let entry = |(path, text): &(&str, &str)| match path.strip_suffix('/') {
            Some(folder) => (folder.into(), Content::Folder),
            None => (path.into(), Content::Text(text.split_inclusive([' ', '.', '\n']).map(fill).collect())),
        };
        (if self.is_collection { COLLECTION } else { ROLE }).iter().map(entry).collect()
    }

    fn read(&self, engine: &Engine, skeleton: &Path) -> Result<Vec<(PathBuf, Content)>> {
        let compile = |source: &String| {
            let pattern = playbox_pattern::compile(source, Flags::default());
            pattern.map_err(|error| Error::new(format!("`{source}` is not a regular expression: {error}")))
        };
        let ignored = self.ignored.iter().map(compile).collect::<Result<Vec<_>>>()?;
        // Ansible matches a file at the top as `./NAME`, but a folder there by its name alone.
        let is_ignored = |path: &Path| {
            let is_top_file = path.components().count() == 1 && !skeleton.join(path).is_dir();
            let text = format!("{}{}", if is_top_file { "./" } else { "" }, path.display());
            ignored.iter().any(|pattern| pattern.match_start(&text).is_ok_and(|found| found.is_some()))
        };
        let variables = self.template_variables();
        let mut entries = Vec::new();
        for (name, kind) in tree::walk(skeleton, &|path| !is_ignored(path))? {
            let path = skeleton.join(&name);
            entries.push(if kind.is_dir() {
                (name, Content::Folder)
            } else if self.is_template(&name) {
                let text = engine.scope(&variables).render_file_text(&path, &Options::default(), &Map::new())?;
                (name.with_extension(""), Content::Rendered { template: path, text })
            } else {
                (name, fs::read_link(&path).map_or(Content::Copy(path), Content::Link))
            });
        }
        Ok(entries)
    }

    /// A role's own `templates` are for its tasks to render.
    fn is_template(&self, name: &Path) -> bool {
        let inside: PathBuf = if self.is_collection && name.starts_with("roles") {
            name.iter().skip(2).collect()
        } else if self.is_collection {
            name.strip_prefix("playbooks").map(Path::to_owned).unwrap_or_default()
        } else {
            name.into()
        };
        name.extension().is_some_and(|end| end == "j2") && !inside.starts_with("templates")
    }

    /// Those that skeletons written for Ansible count on.
    fn template_variables(&self) -> Map {
        let (namespace, name) = self.names();
        let mut variables = Map::from([("description", "what it does"), ("license", "MIT")]);
        let addresses: &[&str] = if self.is_collection {
            variables.extend([("namespace", namespace), ("collection_name", name), ("version", "1.0.0")]);
            variables.extend([("readme", "README.md"), ("license_file", "")]);
            variables.extend([("authors", Value::from_iter(["your name"])), ("license", Value::from_iter(["MIT"]))]);
            variables.extend([("dependencies", Value::from(Map::new())), ("tags", Value::List(Default::default()))]);
            variables.insert("build_ignore", Value::List(Default::default()));
            &["repository", "documentation", "homepage", "issues"]
        } else {
            variables.extend([("role_name", name), ("role_type", "default"), ("min_ansible_version", "2.16")]);
            variables.extend([("author", "your name"), ("company", "your company")]);
            variables.insert("dependencies", Value::List(Default::default()));
            &["issue_tracker_url", "repository_url", "documentation_url", "homepage_url"]
        };
        variables.extend(addresses.iter().map(|name| (*name, "https://example.com")));
        variables.extend(self.variables.clone());
        variables
    }
}

fn put(path: &Path, content: &Content) -> Result<()> {
    let folder = if matches!(content, Content::Folder) { path } else { path.parent().unwrap_or(path) };
    fs::create_dir_all(folder).map_err(failed("cannot make", folder))?;
    let written = match content {
        Content::Folder => Ok(()),
        Content::Text(text) => fs::write(path, text),
        Content::Rendered { template, text } => fs::write(path, playbox_spelling::bytes(text))
            .and_then(|()| fs::set_permissions(path, fs::metadata(template)?.permissions())),
        // Read first, since the skeleton may be the very folder that is written.
        Content::Copy(source) => fs::read(source)
            .and_then(|bytes| fs::write(path, bytes))
            .and_then(|()| fs::set_permissions(path, fs::metadata(source)?.permissions())),
        Content::Link(target) => {
            let _ = fs::remove_file(path);
            symlink(target, path)
        }
    };
    written.map_err(failed("cannot write", path))
}
