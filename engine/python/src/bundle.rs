//! Gathers what a host needs to run a module: the module, and all the `module_utils` that it may import.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use playbox_value::{Error, Result};
use sha2::{Digest, Sha256};

use super::search::{BUILTIN, COLLECTIONS, split};
use super::{Bridge, Module};

const UTILITIES: &str = "ansible.module_utils";
const BASIC: &str = "ansible.module_utils.basic";
const OLD_IMPORT: &str = "#<<INCLUDE_ANSIBLE_MODULE_COMMON>>";

/// How a module takes its arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    /// Through `AnsibleModule`.
    Python,
    /// From a file of JSON: a binary, or a script that says `WANT_JSON`.
    JsonFile,
    /// From a file of `key=value` pairs.
    PairsFile,
    /// In its own text, in place of [`Code::MARKER`].
    Embedded,
}

pub struct Code {
    pub style: Style,
    /// The words after `#!`. A binary has none.
    pub shebang: Vec<String>,
    /// The name that a Python module is imported by.
    pub main: String,
    /// The file itself, or for Python a line for each file: its digest, a space, and JSON.
    pub content: Vec<u8>,
    pub digest: String,
    /// Of ansible-core, if that is installed.
    pub version: Option<String>,
    /// For Python, the same files by the names that they are imported by.
    pub(super) files: Files,
}

pub(super) type Files = BTreeMap<String, Arc<File>>;

impl Code {
    pub const MARKER: &str = "<<INCLUDE_ANSIBLE_MODULE_JSON_ARGS>>";
}

#[derive(Default)]
pub(super) struct Cache {
    code: HashMap<String, Arc<Code>>,
    files: HashMap<String, Option<Arc<File>>>,
    pub sandboxed: HashMap<String, playbox_sandbox::Module>,
}

pub(super) struct File {
    /// It is `None` for one that is made up.
    pub path: Option<PathBuf>,
    pub source: String,
    is_package: bool,
    /// Every name that it might import. Those that are no file of Ansible's or of a collection's are the host's affair.
    pub imports: Vec<String>,
}

impl File {
    pub fn new(name: &str, is_package: bool, source: &str) -> Self {
        let source = source.trim_start_matches('\u{feff}');
        let package = if is_package { name } else { parent(name).unwrap_or_default() };
        let mut imports = imports(source, package);
        imports.extend(parent(name).map(String::from));
        Self { path: None, source: source.into(), is_package, imports }
    }

    fn at(self, path: &Path) -> Self {
        Self { path: Some(path.into()), ..self }
    }

    fn line(&self, name: &str) -> String {
        let json = serde_json::json!([name, self.is_package, self.source]).to_string();
        format!("{} {json}\n", digest(json.as_bytes()))
    }
}

impl Bridge {
    pub(super) fn code(&self, module: &Module) -> Result<Arc<Code>> {
        let mut cache = self.bundles.lock();
        if let Some(code) = cache.code.get(&module.name) {
            return Ok(code.clone());
        }
        let read = self.controller.read(&module.path);
        let bytes = read.map_err(|error| Error::io("cannot read", module.path.display(), &error))?;
        let (main, mut shebang) = (module.import_name(), shebang(&bytes));
        let text = String::from_utf8_lossy(&bytes).replace(OLD_IMPORT, "from ansible.module_utils.basic import *");
        let is_binary = bytes.iter().take(1024).any(|byte| *byte == 0);
        let style = if is_binary { Style::JsonFile } else { style(&text, &main) };
        if style == Style::Python && shebang.is_empty() {
            shebang.push("/usr/bin/python".into());
        } else if shebang.is_empty() && !is_binary {
            return Err(Error::new(format!("{} has no `#!` line to say what runs it", module.path.display())));
        }
        let files = match style {
            Style::Python => self.bundle(&mut cache, &module.name, Some((module, &text)))?,
            _ => Files::new(),
        };
        let content = match style {
            Style::Python if !self.is_bridged(module) => Vec::new(),
            Style::Python => files.iter().map(|(name, file)| file.line(name)).collect::<String>().into(),
            _ if is_binary => bytes,
            _ => text.trim_start_matches('\u{feff}').replace("\r\n", "\n").into(),
        };
        let version = self.installation().map(|found| found.version.clone());
        let code = Arc::new(Code { style, shebang, main, digest: digest(&content), content, version, files });
        cache.code.insert(module.name.clone(), code.clone());
        Ok(code)
    }

    /// What every module imports.
    pub(super) fn common_files(&self, wanted_by: &str) -> Result<Files> {
        self.bundle(&mut self.bundles.lock(), wanted_by, None)
    }

    fn bundle(&self, cache: &mut Cache, wanted_by: &str, main: Option<(&Module, &str)>) -> Result<Files> {
        let package = &self.required_installation(wanted_by)?.package;
        let (mut wanted, mut files) = (vec![BASIC.to_owned()], BTreeMap::new());
        // Parts of this are imported by names that are worked out on the host.
        self.names_under(&package.join("module_utils/_internal"), &format!("{UTILITIES}._internal"), &mut wanted);
        if let Some((module, text)) = main {
            let main = File::new(&module.import_name(), false, text).at(&module.path);
            wanted.extend(main.imports.iter().cloned());
            files.insert(module.import_name(), Some(Arc::new(main)));
        }
        while let Some(name) = wanted.pop() {
            if files.contains_key(&name) {
                continue;
            }
            let file = match cache.files.get(&name) {
                Some(known) => known.clone(),
                None => self.importable(&name, package)?.map(Arc::new),
            };
            match &file {
                Some(file) => wanted.extend(file.imports.iter().cloned()),
                None => wanted.extend(parent(&name).map(String::from)),
            }
            cache.files.insert(name.clone(), file.clone());
            files.insert(name, file);
        }
        Ok(files.into_iter().filter_map(|(name, file)| Some((name, file?))).collect())
    }

    fn names_under(&self, folder: &Path, package: &str, names: &mut Vec<String>) {
        for path in self.controller.list(folder).unwrap_or_default() {
            let name = format!("{package}.{}", path.file_stem().unwrap_or_default().to_string_lossy());
            match path.extension() {
                _ if name.ends_with("__") => {}
                Some(end) if end == "py" => names.push(name),
                _ => self.names_under(&path, &name, names),
            }
        }
    }

    fn importable(&self, name: &str, package: &Path) -> Result<Option<File>> {
        let words: Vec<&str> = name.split('.').collect();
        let (roots, inner, full) = match words[..] {
            ["ansible"] => {
                let version = &self.required_installation(name)?.version;
                return Ok(Some(File::new(name, true, &format!("__version__ = {version:?}\n"))));
            }
            ["ansible", "module_utils" | "modules" | "legacy"]
            | [COLLECTIONS]
            | [COLLECTIONS, _]
            | [COLLECTIONS, _, _]
            | [COLLECTIONS, _, _, "plugins"]
            | [COLLECTIONS, _, _, "plugins", "modules"] => return Ok(Some(File::new(name, true, ""))),
            ["ansible", "module_utils", ref inner @ ..] => {
                let mut roots = self.own_folders("module_utils", &self.configured.module_utils);
                roots.push(package.join("module_utils"));
                (roots, inner, BUILTIN.to_owned())
            }
            [COLLECTIONS, namespace, collection, "plugins", kind @ ("module_utils" | "modules"), ref inner @ ..] => {
                let full = format!("{namespace}.{collection}");
                (Vec::from_iter(self.collection(&full).map(|folder| folder.join("plugins").join(kind))), inner, full)
            }
            _ => return Ok(None),
        };
        let stems: Vec<PathBuf> = roots.iter().map(|root| root.join(inner.join("/"))).collect();
        let candidates =
            stems.iter().flat_map(|stem| [(stem.join("__init__.py"), true), (stem.with_extension("py"), false)]);
        if let Some((path, is_package)) = { candidates }.find(|(path, _)| self.controller.is_file(path)) {
            let text = self.controller.read(&path).map_err(|error| Error::io("cannot read", path.display(), &error))?;
            return Ok(Some(File::new(name, is_package, &String::from_utf8_lossy(&text)).at(&path)));
        }
        if stems.iter().any(|stem| self.controller.is_dir(stem)) {
            return Ok(Some(File::new(name, true, "")));
        }
        // Most of what is left are functions and classes, which are not worth reading ansible-core's long list for.
        let is_in_a_file = |root: &PathBuf| {
            self.python_at(&root.join(inner[0])).is_some() || self.controller.is_dir(&root.join(inner[0]))
        };
        if inner.is_empty() || (full == BUILTIN && roots.last().is_some_and(is_in_a_file)) {
            return Ok(None);
        }
        let target = self.route("module_utils", &format!("{full}.{}", inner.join(".")), "redirect");
        Ok(target.and_then(|target| forwarder(&target.to_str())).map(|source| File::new(name, true, &source)))
    }
}

/// Source that stands in for a `module_utils` which has moved.
fn forwarder(target: &str) -> Option<String> {
    let (collection, inner) = split(target)?;
    let target = match collection {
        _ if target.starts_with(COLLECTIONS) => target.to_owned(),
        BUILTIN => format!("{UTILITIES}.{inner}"),
        _ => format!("{COLLECTIONS}.{collection}.plugins.module_utils.{inner}"),
    };
    Some(format!("import sys\nimport {target} as moved\nsys.modules[__name__] = moved\n"))
}

fn style(text: &str, main: &str) -> Style {
    let is_utility = |name: &String| name.starts_with("ansible") && name.split('.').any(|word| word == "module_utils");
    if imports(text, parent(main).unwrap_or_default()).iter().any(is_utility) {
        Style::Python
    } else if text.contains(Code::MARKER) {
        Style::Embedded
    } else if text.contains("WANT_JSON") {
        Style::JsonFile
    } else {
        Style::PairsFile
    }
}

pub fn shebang(script: &[u8]) -> Vec<String> {
    let line = String::from_utf8_lossy(script.split(|byte| *byte == b'\n').next().unwrap_or_default());
    let words = line.trim_start_matches('\u{feff}').strip_prefix("#!").unwrap_or_default();
    words.split_whitespace().map(String::from).collect()
}

fn digest(bytes: &[u8]) -> String {
    hex::encode(&Sha256::digest(bytes)[..16])
}

pub(super) fn parent(name: &str) -> Option<&str> {
    Some(name.rsplit_once('.')?.0)
}

/// The names in a source's `import` statements. One in a string counts too, which only sends a file too many.
fn imports(source: &str, package: &str) -> Vec<String> {
    let joined = source.replace("\\\r\n", " ").replace("\\\n", " ");
    let mut statements = joined.lines().flat_map(|line| line.split('#').next().unwrap_or_default().split([';', ':']));
    let mut names = Vec::new();
    while let Some(statement) = statements.next().map(str::trim) {
        let from = || statement.strip_prefix("from ")?.split_once(" import");
        let Some((base, list)) = statement.strip_prefix("import ").map(|list| ("", list)).or_else(from) else {
            continue;
        };
        let mut list = list.to_owned();
        let mut is_open = list.trim_start().starts_with('(') && !list.contains(')');
        while is_open && let Some(more) = statements.next() {
            list.extend([" ", more]);
            is_open = !more.contains(')');
        }
        let (base, rest) = (base.trim(), base.trim().trim_start_matches('.'));
        let above = (base.len() - rest.len()).checked_sub(1);
        let start = above.and_then(|levels| std::iter::successors(Some(package), |name| parent(name)).nth(levels));
        for name in list.split([',', '(', ')']).filter_map(|item| item.split_whitespace().next()) {
            let parts = [start.unwrap_or_default(), rest, name].into_iter().filter(|part| !["", "*"].contains(part));
            names.push(parts.collect::<Vec<_>>().join("."));
        }
    }
    names.retain(|name| name.starts_with("ansible") && super::search::plain(name).is_some());
    names
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_form_of_import_is_found() {
        let source = "import os, ansible.a as b\r\ntry: from ansible.c import *\n\
            from ..d import (  # why: (so)\n  e as f,\n  g)\nfrom . import \\\n h\n# import ansible.no\n";
        let expected = ["ansible.a", "ansible.c", "ansible.x.d.e", "ansible.x.d.g", "ansible.x.y.h"];
        assert_eq!(super::imports(source, "ansible.x.y"), expected);
    }
}
