//! Paths as Python's `os.path` treats them: as text, where `std::path` would tidy them up.

use std::path::{Path, PathBuf};

use playbox_value::{Error, Result, Value, bail, path_text, text_path};

use crate::controller::Controller;
use crate::jinja::Library;
use crate::jinja::support::{against_rule, simple, string, string_or};

pub fn register(library: &mut Library) {
    simple(library, "basename", |input| Ok(Value::from(split(string(input)?, &['/']).1)));
    simple(library, "dirname", |input| Ok(Value::from(split(string(input)?, &['/']).0)));
    simple(library, "splitext", |input| Ok(pair(split_extension(string(input)?))));
    simple(library, "normpath", |input| Ok(normalize(string(input)?)));
    simple(library, "commonpath", |input| {
        let paths = input.as_list().ok_or_else(|| against_rule("|commonpath expects a list", input))?;
        common(&paths.iter().map(string).collect::<Result<Vec<_>>>()?)
    });
    simple(library, "path_join", |input| match input.as_str() {
        Some(path) => Ok(path.to_owned()),
        None => {
            let parts = input.as_list().ok_or_else(|| against_rule("|path_join expects string or sequence", input))?;
            if parts.is_empty() {
                bail!("the list of parts is empty");
            }
            parts.iter().try_fold(String::new(), |path, part| Ok(join(&path, string(part)?)))
        }
    });
    simple(library, "win_splitdrive", |input| Ok(pair(split_drive(string(input)?))));
    simple(library, "win_basename", |input| Ok(Value::from(split(split_drive(string(input)?).1, WINDOWS).1)));
    simple(library, "win_dirname", |input| {
        let (drive, rest) = split_drive(string(input)?);
        Ok(format!("{drive}{}", split(rest, WINDOWS).0))
    });
    library.filter("relpath", |scope, input, args| {
        if string(input)?.is_empty() {
            bail!("the path is empty");
        }
        let [path, start] =
            [string(input)?, string_or(args.bind(["start"])?[0], ".")?].map(|path| absolute(scope.controller(), path));
        Ok(relative(&path?, &start?).into())
    });
    let on_controller: [(_, OnController); 4] = [
        ("realpath", |controller, path| Ok(resolve_links(controller, path)?.as_path().into())),
        ("expanduser", |controller, path| Ok(controller.expand_home(path).as_path().into())),
        ("expandvars", |controller, path| Ok(controller.expand_variables(path).into())),
        ("fileglob", |controller, pattern| Ok(matching_files(controller, Path::new(pattern)).into())),
    ];
    for (name, function) in on_controller {
        library
            .filter(name, move |scope, input, args| {
                args.bind([]).and_then(|[]| function(scope.controller(), string(input)?))
            })
            .volatile();
    }
}

type OnController = fn(&dyn Controller, &str) -> Result<Value>;

const WINDOWS: &[char] = &['\\', '/'];

fn pair((left, right): (&str, &str)) -> Value {
    Value::tuple([left.into(), right.into()])
}

/// The folder and the name. The folder keeps its last separator only if it is the root.
pub fn split<'a>(path: &'a str, separators: &[char]) -> (&'a str, &'a str) {
    let (folder, name) = path.split_at(path.rfind(separators).map_or(0, |at| at + 1));
    (Some(folder.trim_end_matches(separators)).filter(|trimmed| !trimmed.is_empty()).unwrap_or(folder), name)
}

fn split_extension(path: &str) -> (&str, &str) {
    let name = split(path, &['/']).1.trim_start_matches('.');
    path.split_at(path.len() - name.rfind('.').map_or(0, |dot| name.len() - dot))
}

/// `C:` or `\\host\share`, and the rest.
fn split_drive(path: &str) -> (&str, &str) {
    let uniform = path.replace('/', "\\").to_ascii_uppercase();
    if uniform.starts_with(r"\\") {
        let skipped = if uniform.starts_with(r"\\?\UNC\") { 5 } else { 3 };
        return path.split_at(uniform.match_indices('\\').nth(skipped).map_or(path.len(), |(at, _)| at));
    }
    path.split_at(path.char_indices().nth(1).filter(|&(_, second)| second == ':').map_or(0, |(at, _)| at + 1))
}

pub fn join(path: &str, part: &str) -> String {
    Path::new(path).join(part).to_string_lossy().into_owned()
}

fn components(path: &str) -> impl DoubleEndedIterator<Item = &str> {
    path.split('/').filter(|part| !matches!(*part, "" | "."))
}

pub fn normalize(path: &str) -> String {
    // POSIX gives exactly two leading slashes a meaning of their own.
    let root = match path.len() - path.trim_start_matches('/').len() {
        slashes @ 0..=2 => &path[..slashes],
        _ => "/",
    };
    let mut parts = Vec::new();
    for part in components(path) {
        if part != ".." || parts.pop_if(|last| *last != "..").is_none() && root.is_empty() {
            parts.push(part);
        }
    }
    if root.is_empty() && parts.is_empty() { ".".into() } else { root.to_owned() + &parts.join("/") }
}

fn shared_length(left: &str, right: &str) -> usize {
    components(left).zip(components(right)).take_while(|(left, right)| left == right).count()
}

fn common(paths: &[&str]) -> Result<String> {
    let Some(first) = paths.first() else { bail!("the list of paths is empty") };
    if paths.iter().any(|path| path.starts_with('/') != first.starts_with('/')) {
        bail!("absolute and relative paths cannot be mixed");
    }
    let shared = paths.iter().map(|path| shared_length(first, path)).min().unwrap_or(0);
    Ok(format!(
        "{}{}",
        if first.starts_with('/') { "/" } else { "" },
        components(first).take(shared).collect::<Vec<_>>().join("/")
    ))
}

fn working_directory(controller: &dyn Controller) -> Result<PathBuf> {
    controller.realpath(Path::new(".")).map_err(|error| Error::io("cannot find", "the working directory", &error))
}

fn absolute(controller: &dyn Controller, path: &str) -> Result<String> {
    Ok(if path.starts_with('/') {
        normalize(path)
    } else {
        normalize(&join(&path_text(working_directory(controller)?), path))
    })
}

fn relative(path: &str, start: &str) -> String {
    let shared = shared_length(path, start);
    let steps = components(start).skip(shared).map(|_| "..").chain(components(path).skip(shared));
    normalize(&steps.collect::<Vec<_>>().join("/"))
}

/// Follows links as far as they exist, and keeps the rest of the path.
fn resolve_links(controller: &dyn Controller, path: &str) -> Result<PathBuf> {
    const MOST_LINKS: usize = 40;
    let mut resolved = if path.starts_with('/') { "/".into() } else { working_directory(controller)? };
    let mut pending: Vec<String> = components(path).rev().map(Into::into).collect();
    let mut followed = 0;
    while let Some(part) = pending.pop() {
        if part == ".." {
            resolved.pop();
        } else if let Some(target) =
            controller.read_link(&resolved.join(text_path(&part))).ok().filter(|_| followed < MOST_LINKS)
        {
            followed += 1;
            if target.is_absolute() {
                resolved = "/".into();
            }
            pending.extend(components(&path_text(&target)).rev().map(String::from));
        } else {
            resolved.push(text_path(&part));
        }
    }
    Ok(resolved)
}

pub fn matching_files(controller: &dyn Controller, pattern: &Path) -> Vec<Value> {
    controller.glob(pattern).iter().filter(|path| controller.is_file(path)).map(|path| path.as_path().into()).collect()
}
