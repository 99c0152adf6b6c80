//! A collection's own description of itself: `MANIFEST.json` and `FILES.json` once it is built,
//! and `galaxy.yml` before.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::{fmt, fs};

use playbox_context::Context;
use playbox_template::controller::Controller;
use playbox_value::{Error, Result};
use serde_json::{Value as Json, json};
use sha2::{Digest, Sha256};

use crate::install::requirements::is_collection_name;
use crate::install::version::{self, Version};
use crate::install::{failed, read_yaml, tree};

pub const MANIFEST: &str = "MANIFEST.json";
pub const FILES: &str = "FILES.json";
pub const SOURCE: &str = "galaxy.yml";
/// What building leaves out: by name at any depth, and by pattern from the top.
const LEFT_OUT_NAMES: [&str; 7] = ["CVS", ".bzr", ".git", ".hg", ".svn", ".tox", "__pycache__"];
const LEFT_OUT: [&str; 7] = [MANIFEST, FILES, SOURCE, "galaxy.yaml", "*.pyc", "*.retry", "tests/output"];

#[derive(Clone)]
pub struct Package {
    pub name: String,
    /// A collection in development may have none, and then it meets any range.
    pub version: Option<Version>,
    /// A name and a range each, or a git repository and a revision.
    pub dependencies: Vec<(String, String)>,
}

impl fmt::Display for Package {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)?;
        self.version.iter().try_for_each(|version| write!(f, " ({version})"))
    }
}

impl Package {
    pub fn read(controller: &dyn Controller, folder: &Path) -> Result<Package> {
        Self::of(&info(controller, folder)?)
    }

    pub fn of(info: &Json) -> Result<Package> {
        let [namespace, name] = ["namespace", "name"].map(|key| info[key].as_str().unwrap_or_default());
        let name = format!("{namespace}.{name}");
        if !is_collection_name(&name) {
            return Err(Error::new(format!("the collection calls itself {name:?}, which is not a valid name")));
        }
        Ok(Package {
            name,
            version: info["version"].as_str().and_then(version::parse),
            dependencies: dependencies(info),
        })
    }
}

/// What a collection says of itself, whether it is built or not.
pub fn info(controller: &dyn Controller, folder: &Path) -> Result<Json> {
    Ok(match folder.join(MANIFEST).exists() {
        true => read_json(&folder.join(MANIFEST))?["collection_info"].take(),
        false => read_yaml(controller, &folder.join(SOURCE))?.to_value().to_json(),
    })
}

pub fn dependencies(info: &Json) -> Vec<(String, String)> {
    let entries = info["dependencies"].as_object().into_iter().flatten();
    entries.map(|(name, range)| (name.clone(), range.as_str().unwrap_or("*").to_owned())).collect()
}

pub fn folder(root: &Path, name: &str) -> PathBuf {
    root.join(name.replace('.', "/"))
}

pub fn is_collection(folder: &Path) -> bool {
    [MANIFEST, SOURCE].iter().any(|file| folder.join(file).is_file())
}

/// Makes the new folder `staged` an installable copy of the collection in `source`.
pub fn stage(controller: &dyn Controller, context: &Context, source: &Path, staged: &Path) -> Result<()> {
    if source.join(MANIFEST).exists() {
        return tree::copy(context, source, staged, &|_| true).and_then(|()| verify(staged));
    }
    let info = source_info(controller, source)?;
    tree::copy(context, source, staged, &is_packed(&info))?;
    let names: Vec<_> = tree::walk(staged, &|_| true)?.into_iter().map(|(path, _)| path).collect();
    manifests(staged, &names, &info)?.iter().try_for_each(|(name, text)| tree::write(&staged.join(name), text))
}

/// The `galaxy.yml` of a collection that is to be built.
pub fn source_info(controller: &dyn Controller, source: &Path) -> Result<Json> {
    let description = read_yaml(controller, &source.join(SOURCE))?;
    if let Some(directives) = description.get("manifest") {
        return Err(directives
            .error("playbox cannot build a collection from `manifest` directives")
            .with_hint("use `build_ignore`"));
    }
    let mut info = description.to_value().to_json();
    for key in ["authors", "license", "tags", "build_ignore"] {
        if let Some(lone) = info.get_mut(key).filter(|value| value.is_string()) {
            *lone = json!([lone.take()]);
        }
    }
    Ok(info)
}

/// Tells, by a path in the collection's source, whether the built collection has it.
pub fn is_packed(info: &Json) -> impl Fn(&Path) -> bool {
    let [namespace, name] = ["namespace", "name"].map(|key| info[key].as_str().unwrap_or_default());
    let built = format!("{namespace}-{name}-*.tar.gz");
    let ignored = info["build_ignore"].as_array().into_iter().flatten().filter_map(Json::as_str);
    let patterns: Vec<String> = ignored.chain(LEFT_OUT).map(String::from).chain([built]).collect();
    move |path| {
        !LEFT_OUT_NAMES.iter().any(|name| path.ends_with(name))
            && !patterns.iter().any(|pattern| playbox_pattern::fnmatch(pattern, &path.to_string_lossy()))
    }
}

/// The names and texts of the two files that describe `names`, which are under `root`.
pub fn manifests(root: &Path, names: &[PathBuf], info: &Json) -> Result<[(&'static str, String); 2]> {
    let entry = |name: &Path, sum: Option<String>| {
        let (kind, algorithm) = if sum.is_some() { ("file", Some("sha256")) } else { ("dir", None) };
        json!({"name": name.to_string_lossy(), "ftype": kind, "chksum_type": algorithm, "chksum_sha256": sum, "format": 1})
    };
    let describe = |name: &Path| {
        let path = root.join(name);
        Ok(entry(name, path.is_file().then(|| tree::sha256(&path)).transpose()?))
    };
    let names = [Path::new(".")].into_iter().chain(names.iter().map(PathBuf::as_path));
    let files = format!("{:#}", json!({"files": names.map(describe).collect::<Result<Vec<_>>>()?, "format": 1}));

    let mut collection = json!({
        "namespace": null, "name": null, "version": "*", "authors": [], "readme": null, "tags": [],
        "description": null, "license": [], "license_file": null, "dependencies": {}, "repository": null,
        "documentation": null, "homepage": null, "issues": null,
    });
    for (key, value) in collection.as_object_mut().into_iter().flatten().filter(|(key, _)| !info[key].is_null()) {
        *value = info[key].clone();
    }
    let listing = entry(Path::new(FILES), Some(hex::encode(Sha256::digest(&files))));
    let manifest = json!({"collection_info": collection, "file_manifest_file": listing, "format": 1});
    Ok([(MANIFEST, format!("{manifest:#}")), (FILES, files)])
}

/// Checks each file of a built collection against its checksum. As with Ansible, files that are
/// not listed are not installed.
pub fn verify(folder: &Path) -> Result<()> {
    let (manifest, files) = (read_json(&folder.join(MANIFEST))?, read_json(&folder.join(FILES))?);
    let entries = files["files"].as_array().into_iter().flatten().chain([&manifest["file_manifest_file"]]);
    let mut listed: HashMap<&Path, Option<&str>> = entries
        .filter_map(|entry| Some((Path::new(entry["name"].as_str()?), entry["chksum_sha256"].as_str())))
        .collect();
    listed.insert(Path::new(MANIFEST), None);
    for (name, kind) in tree::walk(folder, &|_| true)? {
        let path = folder.join(&name);
        match listed.remove(name.as_path()) {
            Some(Some(sum)) if kind.is_file() && tree::sha256(&path)? != sum => {
                return Err(Error::new(format!("{} does not match its checksum", name.display())));
            }
            None if !kind.is_dir() => fs::remove_file(&path).map_err(failed("cannot remove", &path))?,
            _ => {}
        }
    }
    match listed.into_iter().filter(|(_, sum)| sum.is_some()).map(|(name, _)| name).min() {
        Some(name) => Err(Error::new(format!("{} is listed in {FILES} but is missing", name.display()))),
        None => Ok(()),
    }
}

fn read_json(path: &Path) -> Result<Json> {
    let name = Path::new(path.file_name().unwrap_or_default());
    let content = fs::read(path).map_err(failed("cannot read the collection's", name))?;
    serde_json::from_slice(&content)
        .map_err(|error| Error::new(format!("the collection's {} is malformed: {error}", name.display())))
}

/// YAML reads `1.0` as a number.
pub fn written_version(info: &Json) -> Option<String> {
    match &info["version"] {
        Json::Number(number) => Some(number.to_string()),
        other => other.as_str().map(str::to_owned),
    }
}
