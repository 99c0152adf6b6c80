//! What is to be installed: from `requirements.yml`, the command line, or a list of dependencies.

use std::path::{Path, PathBuf};

use playbox_project::role_name_of_source;
use playbox_template::controller::Controller;
use playbox_value::yaml::Node;
use playbox_value::{Error, Result, Span, Value};

use super::version::Range;
use super::{read_yaml, without_credentials};

/// Levels of `include` in a list of roles.
const INCLUDE_DEPTH: usize = 10;

#[derive(Default)]
pub struct Requirements {
    pub roles: Vec<RoleRequirement>,
    pub collections: Vec<CollectionRequirement>,
}

/// Somewhere other than Galaxy.
pub enum Origin {
    Git(String),
    Url(String),
    /// An archive or a folder.
    Local(PathBuf),
}

pub struct RoleRequirement {
    /// The name of its folder.
    pub name: String,
    pub source: RoleSource,
    pub version: Option<String>,
    pub span: Option<Span>,
}

pub enum RoleSource {
    Galaxy(String),
    Direct(Origin),
}

pub struct CollectionRequirement {
    pub source: CollectionSource,
    pub span: Option<Span>,
}

pub enum CollectionSource {
    Galaxy {
        name: String,
        range: Range,
        server: Option<String>,
    },
    /// For git, with the revision to check out.
    Direct(Origin, Option<String>),
}

impl Requirements {
    pub fn named(controller: &dyn Controller, names: &[String], are_collections: bool) -> Result<Self> {
        let mut wanted = Self::default();
        for name in names {
            match are_collections {
                true => wanted.collections.push(CollectionRequirement::new(controller, name, None, None, None)?),
                false => wanted.roles.push(RoleRequirement::new(controller, name, None, None, None)?),
            }
        }
        Ok(wanted)
    }

    pub fn read(controller: &dyn Controller, path: &Path) -> Result<Self> {
        let file = read_yaml(controller, path)?;
        let Some(sections) = file.as_map() else {
            if file.is_null() {
                return Err(file.error("the file lists no requirements"));
            }
            return Ok(Self { roles: roles(controller, &file, 0)?, collections: Vec::new() });
        };
        check_keys(sections, &["roles", "collections"], "a requirements file")?;
        let collections = file.get("collections").map_or(Ok(&[][..]), entries)?;
        Ok(Self {
            roles: file.get("roles").map_or(Ok(Vec::new()), |list| roles(controller, list, 0))?,
            collections: collections
                .iter()
                .map(|entry| CollectionRequirement::read(controller, entry))
                .collect::<Result<_>>()?,
        })
    }
}

/// A list of roles, with the files that it includes in their places.
pub fn roles(controller: &dyn Controller, list: &Node, depth: usize) -> Result<Vec<RoleRequirement>> {
    let mut found = Vec::new();
    for entry in entries(list)? {
        match field(entry, "include") {
            Some(_) if depth >= INCLUDE_DEPTH => {
                return Err(entry.error("requirements files include each other too deeply"));
            }
            Some(name) => {
                // Ansible looks in the current folder.
                let beside = entry.span.path().with_file_name(&name);
                let path = if controller.exists(Path::new(&name)) { name.into() } else { beside };
                let included = read_yaml(controller, &path).map_err(|error| error.at(&entry.span))?;
                found.extend(roles(controller, &included, depth + 1)?);
            }
            None => found.push(RoleRequirement::read(controller, entry)?),
        }
    }
    Ok(found)
}

impl RoleRequirement {
    pub fn read(controller: &dyn Controller, entry: &Node) -> Result<Self> {
        let name = field(entry, "role").or_else(|| field(entry, "name"));
        let source = text(entry).or_else(|| field(entry, "src")).or_else(|| name.clone());
        let source = source.ok_or_else(|| entry.error("a role needs a `name` or a `src`"))?;
        let name = name.filter(|name| *name != source);
        let role = Self::new(controller, &source, name, field(entry, "version"), field(entry, "scm").as_deref());
        Ok(Self { span: Some(entry.span.clone()), ..role.map_err(|error| error.at(&entry.span))? })
    }

    /// `written` is `SOURCE[,VERSION[,NAME]]`.
    fn new(
        controller: &dyn Controller,
        written: &str,
        name: Option<String>,
        version: Option<String>,
        scm: Option<&str>,
    ) -> Result<Self> {
        let mut parts = written.splitn(3, ',').map(|part| Some(part.trim().to_owned()).filter(|part| !part.is_empty()));
        let mut next = || parts.next().flatten();
        let (source, version, name) = (next().unwrap_or_default(), next().or(version), next().or(name));
        if scm.is_some_and(|scm| scm != "git") || source.starts_with("hg+") {
            return Err(Error::new("git is the only version control system that playbox installs from"));
        }
        let is_repository = source.starts_with("http") && source.contains("github.com") && !source.ends_with(".tar.gz");
        // A folder that happens to have a Galaxy role's name is not meant.
        let is_local = source.contains('/') || controller.is_file(Path::new(&source));
        let origin = Origin::of(controller, &source, scm.is_some() || is_repository, is_local);
        let name = name.unwrap_or_else(|| match &origin {
            Some(Origin::Local(path)) => {
                let file = path.file_name().unwrap_or_default().to_string_lossy();
                file.trim_end_matches(".tar.gz").to_owned()
            }
            _ => role_name_of_source(&source).to_owned(),
        });
        Ok(Self { name, source: origin.map_or(RoleSource::Galaxy(source), RoleSource::Direct), version, span: None })
    }
}

impl CollectionRequirement {
    fn read(controller: &dyn Controller, entry: &Node) -> Result<Self> {
        let keys = ["name", "signatures", "source", "type", "version"];
        check_keys(entry.as_map().unwrap_or_default(), &keys, "a collection")?;
        if let Some(signatures) = entry.get("signatures").filter(|list| list.to_value().is_truthy()) {
            return Err(signatures.error("playbox cannot check collections' signatures"));
        }
        let (kind, source) = (field(entry, "type"), field(entry, "source"));
        let name = text(entry).or_else(|| field(entry, "name"));
        let (name, server) = match kind.as_deref() {
            None | Some("galaxy") if name.is_some() => (name, source),
            _ => (source.or(name), None),
        };
        let name = name.ok_or_else(|| entry.error("a collection needs a `name`"))?;
        let collection = Self::new(controller, &name, field(entry, "version"), kind.as_deref(), server);
        Ok(Self { span: Some(entry.span.clone()), ..collection.map_err(|error| error.at(&entry.span))? })
    }

    /// `written` is `NAME[:RANGE]`, `REPOSITORY[#FOLDER][,REVISION]`, an address or a path.
    pub fn new(
        controller: &dyn Controller,
        written: &str,
        version: Option<String>,
        kind: Option<&str>,
        server: Option<String>,
    ) -> Result<Self> {
        let kinds = ["galaxy", "git", "url", "file", "dir", "subdirs"];
        if let Some(kind) = kind.filter(|kind| !kinds.contains(kind)) {
            return Err(Error::new(format!("`{kind}` is not a type of source"))
                .with_hint(format!("use one of: {}", kinds.join(", "))));
        }
        let (name, range) = written.split_at(written.find([':', '=', '<', '>', '!']).unwrap_or(written.len()));
        let source = if matches!(kind, None | Some("galaxy")) && is_collection_name(name.trim()) {
            let range = Some(range.trim_start_matches(':')).filter(|range| !range.is_empty());
            let range = Range::parse(range.or(version.as_deref()).unwrap_or("*"))?;
            CollectionSource::Galaxy { name: name.trim().to_owned(), range, server }
        } else {
            let is_local =
                controller.exists(&controller.expand_home(written)) || kind.is_some_and(|kind| kind != "galaxy");
            match Origin::of(controller, written, kind == Some("git"), is_local) {
                Some(Origin::Git(address)) => match address.rsplit_once(',') {
                    Some((address, revision)) => {
                        CollectionSource::Direct(Origin::Git(address.into()), Some(revision.into()))
                    }
                    None => CollectionSource::Direct(Origin::Git(address), version.filter(|version| version != "*")),
                },
                Some(origin) => CollectionSource::Direct(origin, None),
                None => {
                    let shown = without_credentials(written);
                    return Err(Error::new(format!(
                        "`{shown}` is not a collection's name, an address or an existing path"
                    ))
                    .with_hint("a name is NAMESPACE.COLLECTION"));
                }
            }
        };
        Ok(Self { source, span: None })
    }
}

impl Origin {
    fn of(controller: &dyn Controller, source: &str, is_git: bool, is_local: bool) -> Option<Origin> {
        if is_git || source.starts_with("git+") || source.starts_with("git@") || source.ends_with(".git") {
            Some(Origin::Git(source.strip_prefix("git+").unwrap_or(source).to_owned()))
        } else if let Some(path) = source.strip_prefix("file://") {
            Some(Origin::Local(path.into()))
        } else if source.contains("://") {
            Some(Origin::Url(source.to_owned()))
        } else {
            is_local.then(|| Origin::Local(controller.expand_home(source)))
        }
    }
}

pub fn is_collection_name(name: &str) -> bool {
    let is_word =
        |word: &str| !word.is_empty() && word.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_');
    name.split_once('.').is_some_and(|(namespace, collection)| is_word(namespace) && is_word(collection))
}

fn entries(list: &Node) -> Result<&[Node]> {
    list.as_list()
        .or(list.is_null().then_some(&[]))
        .ok_or_else(|| list.error("expected a list").with_hint("start each entry with `- `"))
}

fn check_keys(map: &[(Node, Node)], known: &[&str], owner: &str) -> Result<()> {
    match map.iter().find(|(key, _)| !key.as_str().is_some_and(|name| known.contains(&name))) {
        Some((key, _)) => {
            let name = key.span.text();
            let error = key.error(format!("`{name}` is not a key of {owner}"));
            Err(error.with_hint(format!("use: {}", known.join(", "))).suggest(name, known))
        }
        None => Ok(()),
    }
}

/// A scalar as it is written, so that `version: 1.10` is not 1.1.
fn text(node: &Node) -> Option<String> {
    match node.as_scalar()? {
        Value::None => None,
        value => Some(value.as_str().unwrap_or(node.span.text()).to_owned()).filter(|text| !text.is_empty()),
    }
}

pub fn field(map: &Node, key: &str) -> Option<String> {
    text(map.get(key)?)
}
