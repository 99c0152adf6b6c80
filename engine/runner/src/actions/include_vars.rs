//! `include_vars`: variables from a file, or from the files of a folder.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use playbox_pattern::{Flags, Pattern};
use playbox_project::config::HashBehaviour;
use playbox_value::key_value::RAW_PARAMS;
use playbox_value::{Error, Map, Result, Value, bail};

use crate::attempt::Attempt;
use crate::keyword::{scalar_text, variable_name};
use crate::result::{Rank, TaskResult};

const FOR_FOLDERS: [&str; 6] =
    ["dir", "depth", "files_matching", "ignore_files", "extensions", "ignore_unknown_extensions"];

/// The one file that the task names, unless it names a folder.
pub fn read_file<'a>(attempt: &'a Attempt) -> Result<Option<&'a Value>> {
    let file = attempt.given("file").or(attempt.given(RAW_PARAMS));
    if let Some(name) = FOR_FOLDERS.iter().find(|name| file.is_some() && attempt.given(name).is_some()) {
        return Err(
            attempt.fault(name, format!("`{name}` is for a folder and a file is named: these are incompatible"))
        );
    }
    Ok(file)
}

pub fn perform(attempt: &Attempt) -> Result<TaskResult> {
    let found = match (read_file(attempt)?, attempt.text("dir").filter(|folder| !folder.is_empty())) {
        (Some(file), _) => {
            attempt.variables.scope().find_file("vars", file.to_str().trim_end_matches('\n')).map(|path| vec![path])
        }
        (None, Some(folder)) => Selection::new(attempt)?.files(folder),
        (None, None) => Err(attempt.fault("file", "Could not find file: neither `file` nor `dir` names one")),
    };
    let loaded = found.and_then(|paths| Ok((load(attempt, &paths)?, paths)));
    let (values, paths) = loaded.clone().unwrap_or_default();
    let paths = paths.iter().map(PathBuf::as_path).collect();
    let mut result =
        TaskResult::with([("ansible_facts", values.clone().into()), ("ansible_included_var_files", paths)]);
    // What was decrypted would otherwise be printed with `-v`.
    result.no_log =
        loaded.as_ref().is_ok_and(|(_, paths)| paths.iter().any(|path| attempt.run.vars_files.is_secret(path)));
    Ok(match loaded {
        Ok(_) => result.assigning(Rank::Included, values),
        Err(error) => {
            result.data.insert("message", &error.message);
            result.failing(error)
        }
    })
}

fn load(attempt: &Attempt, paths: &[PathBuf]) -> Result<Map> {
    let run = attempt.run;
    let mut values = Map::new();
    for path in paths {
        run.settings
            .hash_behaviour
            .combine(&mut values, &run.vars_files.read(&run.settings, &attempt.variables.engine, path)?);
    }
    if let Some(name) = attempt.filled("name") {
        values = Map::from([(variable_name(name)?, values)]);
    }
    match attempt.text("hash_behaviour") {
        Some("merge") => {
            let existing = |name: &Value| Some((name.clone(), attempt.variables.defined(name.as_str()?)?));
            let mut merged: Map = values.keys().filter_map(existing).collect();
            HashBehaviour::Merge.combine(&mut merged, &values);
            Ok(merged)
        }
        _ => Ok(values),
    }
}

/// Which files of a folder are read.
struct Selection<'a> {
    attempt: &'a Attempt<'a>,
    depth: usize,
    matching: Option<Arc<Pattern>>,
    ignored: Vec<Arc<Pattern>>,
    extensions: Vec<String>,
    skips_unknown: bool,
}

impl<'a> Selection<'a> {
    fn new(attempt: &'a Attempt) -> Result<Self> {
        let compile = |name, source: &str| {
            playbox_pattern::compile(source, Flags::default()).map_err(|error| attempt.fault(name, error.to_string()))
        };
        let ignored: Vec<String> = match attempt.filled("ignore_files") {
            Some(Value::Str(text)) => text.split_whitespace().map(String::from).collect(),
            Some(other) if other.as_list().is_none() => {
                return Err(attempt.wrong_kind("ignore_files", "a list", other));
            }
            _ => attempt.words("ignore_files").unwrap_or_default(),
        };
        let matching = attempt.filled("files_matching").map(|source| match scalar_text(source) {
            Some(source) => compile("files_matching", &source),
            None => Err(attempt.wrong_kind("files_matching", "a string", source)),
        });
        Ok(Self {
            attempt,
            depth: attempt.number("depth").map(|depth| depth as usize).filter(|depth| *depth > 0).unwrap_or(usize::MAX),
            matching: matching.transpose()?,
            ignored: ignored
                .iter()
                .map(|source| compile("ignore_files", &format!("{source}$")))
                .collect::<Result<_>>()?,
            extensions: attempt.words("extensions").unwrap_or_else(|| ["yaml", "yml", "json"].map(String::from).into()),
            skips_unknown: attempt.flag("ignore_unknown_extensions"),
        })
    }

    /// In a role a relative folder is under its `vars`, and elsewhere beside the task's file.
    fn files(&self, name: &str) -> Result<Vec<PathBuf>> {
        let (controller, task) = (&self.attempt.variables.engine.controller, self.attempt.task);
        let relative = controller.expand_home(name);
        let folder = match &task.role {
            Some(role) if relative.starts_with("vars") => role.path.join(relative),
            Some(role) => role.path.join("vars").join(relative),
            None => task.span.path().parent().unwrap_or(Path::new("")).join(relative),
        };
        match controller.metadata(&folder) {
            Ok(metadata) if metadata.is_dir() => {}
            Ok(_) => bail!("{} is not a directory", folder.display()),
            Err(_) => bail!("{} directory does not exist", folder.display()),
        }
        let mut files = Vec::new();
        self.walk(&folder, 1, &mut files)?;
        // Folders go by their whole paths as text, so `a-b` comes between `a` and `a/b`.
        files.sort_by(|left, right| left.parent().map(Path::as_os_str).cmp(&right.parent().map(Path::as_os_str)));
        Ok(files)
    }

    fn walk(&self, folder: &Path, depth: usize, files: &mut Vec<PathBuf>) -> Result<()> {
        let controller = &self.attempt.variables.engine.controller;
        if depth > playbox_value::limits::NESTING {
            return Err(Error::limit(format!("{} is nested too deeply", folder.display())));
        }
        let entries = controller.list(folder).map_err(|error| Error::io("cannot list", folder.display(), &error))?;
        let (folders, found): (Vec<_>, Vec<_>) = entries.into_iter().partition(|path| controller.is_dir(path));
        for path in found {
            if self.selects(&path)? {
                files.push(path);
            }
        }
        folders.iter().filter(|_| depth < self.depth).try_for_each(|folder| self.walk(folder, depth + 1, files))
    }

    fn selects(&self, path: &Path) -> Result<bool> {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let is_found =
            |pattern: &Arc<Pattern>| pattern.is_found(name.as_bytes()).map_err(|error| Error::new(error.to_string()));
        let is_ignored = self.ignored.iter().map(is_found).collect::<Result<Vec<_>>>()?.contains(&true);
        if is_ignored || self.matching.as_ref().map(is_found).transpose()? == Some(false) {
            return Ok(false);
        }
        let is_known = self.extensions.iter().any(|known| path.extension().unwrap_or_default() == known.trim());
        if !is_known && !self.skips_unknown {
            bail!("{} does not have a valid extension: {}", path.display(), self.extensions.join(", "));
        }
        Ok(is_known)
    }
}
