//! Whether roles and collections hold Python, and which libraries the collections say that it needs.

use std::path::Path;

use playbox_value::Diagnostic;

use super::requirement::Requirement;
use super::resolve::Need;
use crate::install::tree::is_inner;
use crate::install::{Job, read_yaml};

const PLUGINS: [&str; 7] = ["action", "callback", "filter", "inventory", "lookup", "test", "vars"];

/// The sandbox has a PostgreSQL driver of its own.
const PROVIDED: [&str; 4] = ["psycopg", "psycopg-binary", "psycopg2", "psycopg2-binary"];

/// Levels of `-r` in a list of requirements.
const INCLUDE_DEPTH: usize = 5;

/// `folder` is a project, a role or a collection.
pub fn holds_python(job: &Job, folder: &Path) -> bool {
    let plugins = PLUGINS.iter().flat_map(|kind| [format!("{kind}_plugins"), format!("plugins/{kind}")]);
    let mut places = plugins.chain(["library", "plugins/modules"].map(str::to_owned));
    let is_code = |file: &Path| file.extension().is_some_and(|end| end == "py") && !file.ends_with("__init__.py");
    places.any(|place| {
        ["*", "*/*"]
            .iter()
            .flat_map(|files| job.controller.glob(&folder.join(&place).join(files)))
            .any(|file| is_code(&file))
    })
}

pub fn of_collection(job: &Job, folder: &Path) -> Vec<Need> {
    let names: Vec<_> = folder.iter().rev().take(2).map(|name| name.to_string_lossy()).collect();
    let by = format!("the collection {}", Vec::from_iter(names.into_iter().rev()).join("."));
    let description = ["yml", "yaml"]
        .iter()
        .find_map(|end| read_yaml(job.controller, &folder.join(format!("meta/execution-environment.{end}"))).ok());
    let stated = description.as_ref().and_then(|description| description.get("dependencies")?.get("python"));
    let lines = match stated.map(|stated| (stated.as_str(), stated.as_list())) {
        Some((Some(file), _)) => lines(job, folder, Path::new(file), 0),
        Some((_, Some(list))) => list.iter().filter_map(|entry| Some(entry.as_str()?.to_owned())).collect(),
        _ => ["requirements.txt", "meta/ee-requirements.txt"].map(|file| lines(job, folder, file.as_ref(), 0)).concat(),
    };
    let read = |line: &String| {
        let pass_over =
            |error: Diagnostic| job.context.warn(error.context(format!("passing over a requirement of {by}")));
        Some(Need { requirement: Requirement::parse(line).map_err(pass_over).ok()?, by: by.clone() })
    };
    lines.iter().filter_map(read).filter(|need| !PROVIDED.contains(&need.requirement.name.as_str())).collect()
}

/// The requirements in a file of pip's. Its other options are left for the caller to refuse: a collection has no
/// say in where libraries come from.
fn lines(job: &Job, collection: &Path, file: &Path, depth: usize) -> Vec<String> {
    let content = is_inner(file).then(|| job.controller.read(&collection.join(file)).ok()).flatten();
    let text = String::from_utf8_lossy(&content.unwrap_or_default()).replace("\\\n", " ");
    let mut found = Vec::new();
    for line in text.lines() {
        let line = line.split('#').next().unwrap_or_default().split(" --hash").next().unwrap_or_default().trim();
        match line.strip_prefix("-r ").or(line.strip_prefix("--requirement ")) {
            Some(other) if depth < INCLUDE_DEPTH && is_inner(other.trim().as_ref()) => {
                found.extend(lines(job, collection, &file.with_file_name(other.trim()), depth + 1))
            }
            _ => found.extend((!line.is_empty()).then(|| line.to_owned())),
        }
    }
    found
}
