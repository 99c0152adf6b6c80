//! Lookups that find and read the controller's files.

use std::path::PathBuf;

use playbox_value::{Args, Error, ErrorKind, Result, Value, bail, path_text, text_path};

use super::options::{Options, all_terms, each_term};
use crate::filters::decode_text;
use crate::filters::paths::{join, matching_files, normalize, split};
use crate::jinja::support::{dictionary, spelled, string};
use crate::jinja::{self, Library, Scope, Takes};

/// The `template` lookup has fewer options than the module, and leaves the others unread.
const TEMPLATE_SYNTAX: [&str; 5] =
    ["variable_start_string", "variable_end_string", "comment_start_string", "comment_end_string", "trim_blocks"];

pub fn register(library: &mut Library) {
    library.lookup("file", file);
    library.lookup("unvault", |scope, args| each_term(args, |name| read(scope, name).map(spelled)));
    library.lookup("template", template).takes(Takes::Containers);
    library.lookup("fileglob", |scope, args| all_terms(args, |pattern| glob(scope, pattern)));
    library.lookup("first_found", first_found).takes(Takes::Anything);
}

fn read(scope: &Scope, name: &str) -> Result<Vec<u8>> {
    scope.engine().read(&scope.find_file_for_lookup("files", name)?)
}

/// The text of the file that the options `file` and `encoding` describe, without a byte-order mark.
pub fn read_table(scope: &Scope, options: &Options, default_name: &str) -> Result<String> {
    let name = options.text("file", default_name);
    let text = decode_text(scope, read(scope, &name)?, options.get("encoding"))?;
    match text.to_str().trim_start_matches('\u{feff}') {
        text if text.contains('\0') => bail!("{name} is not UTF-8; set encoding="),
        text => Ok(text.to_owned()),
    }
}

fn file(scope: &Scope, args: &Args) -> Result<Vec<Value>> {
    let options = Options::new(args);
    let (left, right) = (options.flag("lstrip", false), options.flag("rstrip", true));
    each_term(args, |name| {
        Ok(playbox_spelling::text(&read(scope, name)?)
            .trim_start_matches(|next| left && jinja::is_space(next))
            .trim_end_matches(|next| right && jinja::is_space(next))
            .into())
    })
}

fn template(scope: &Scope, args: &Args) -> Result<Vec<Value>> {
    let mut syntax = jinja::Options::default();
    for (name, value) in args.keywords.iter().filter(|(name, _)| TEMPLATE_SYNTAX.contains(&name.as_str())) {
        syntax.set(name, value)?;
    }
    let variables = Options::new(args)
        .get("template_vars")
        .map(|given| dictionary(&given.as_variable()))
        .transpose()?
        .unwrap_or_default();
    each_term(args, |name| {
        let mut described = playbox_value::Map::from([("template_path", Value::from(name))]);
        described.extend(&variables);
        scope.render_file(&scope.find_file_for_lookup("templates", name)?, &syntax, &described)
    })
}

pub fn find(scope: &Scope, folder: &str, name: &str) -> Result<Option<PathBuf>> {
    match scope.find_file_for_lookup(folder, name) {
        Err(error) if error.kind == ErrorKind::NotFound => Ok(None),
        found => found.map(Some),
    }
}

/// Only the last part of a pattern may hold wildcards. The first folder with a match gives them all.
fn glob(scope: &Scope, pattern: &str) -> Result<Vec<Value>> {
    let (folders, name) = match split(pattern, &['/']) {
        ("", name) => (scope.search_path().into_iter().flat_map(|place| [place.join("files"), place]).collect(), name),
        (folder, name) if folder.starts_with('/') => (Vec::from_iter(find(scope, "files", &normalize(folder))?), name),
        (folder, name) => (Vec::from_iter(find(scope, "files", folder)?), name),
    };
    let matches = |folder: &PathBuf| {
        matching_files(scope.controller(), &text_path(&glob::Pattern::escape(&path_text(folder))).join(text_path(name)))
    };
    Ok(folders.iter().map(matches).find(|files| !files.is_empty()).unwrap_or_default())
}

/// The names that `first_found` tries. A dictionary replaces all the options, for the names after it too.
struct Candidates {
    options: Options,
    names: Vec<String>,
    /// `with_first_found` passes over names that use an undefined variable.
    lenient: bool,
}

impl Candidates {
    fn add(&mut self, term: &Value) -> Result<()> {
        match term {
            Value::List(terms) | Value::Tuple(terms) => return terms.iter().try_for_each(|term| self.add(term)),
            Value::Map(options) => {
                self.options = Options::new(&Args::default());
                options.iter().for_each(|(name, value)| self.options.set(&name.to_str(), value));
            }
            Value::Str(_) => self.options.set("files", term),
            _ if self.lenient && term.is_undefined() => return Ok(()),
            _ => bail!("a term's type must be 'str', 'list' or 'dict', not '{}'", term.defined()?.type_name()),
        }
        self.add_from_options()
    }

    fn add_from_options(&mut self) -> Result<()> {
        let files = self.split(self.options.get("files"), &[',', ';'])?;
        let mut folders = self.split(self.options.get("paths"), &[',', ';', ':'])?;
        if folders.is_empty() {
            folders.push(String::new());
        }
        self.names.extend(folders.iter().flat_map(|folder| files.iter().map(|file| join(folder, file))));
        Ok(())
    }

    fn split(&self, names: Option<&Value>, separators: &[char]) -> Result<Vec<String>> {
        Ok(match names.filter(|names| !(self.lenient && names.is_undefined())) {
            None => Vec::new(),
            Some(Value::List(items) | Value::Tuple(items)) => {
                items.iter().map(|item| self.split(Some(item), separators)).collect::<Result<Vec<_>>>()?.concat()
            }
            Some(names) => string(names)?.split(separators).map(Into::into).collect(),
        })
    }
}

fn first_found(scope: &Scope, args: &Args) -> Result<Vec<Value>> {
    let lenient = args.keyword(super::IN_LOOP).is_some();
    let mut candidates = Candidates { options: Options::new(args), names: Vec::new(), lenient };
    if args.positional.is_empty() {
        candidates.add_from_options()?;
    }
    args.positional.iter().try_for_each(|term| candidates.add(term))?;
    let folder = match scope.variables().action().and_then(|action| action.rsplit('.').next()) {
        Some(action) if action.contains("template") => "templates",
        Some(action) if action.contains("var") => "vars",
        _ => "files",
    };
    for name in candidates.names.iter().filter(|name| !name.is_empty()) {
        if let Some(path) = find(scope, folder, name)? {
            return Ok(vec![normalize(&path_text(&path)).into()]);
        }
    }
    if candidates.options.flag("skip", false) {
        return Ok(Vec::new());
    }
    Err(Error::new(format!("none of these files was found: {}", candidates.names.join(", ")))
        .with_hint("skip=true allows that"))
}
