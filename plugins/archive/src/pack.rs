//! `archive`.

use std::collections::HashSet;

use playbox_sdk::archives::{self, Compression, Container, Format, Member};
use playbox_sdk::files::{self, Change, Content, Entry, Kind, Plan, Query, Wanted, Writing};
use playbox_sdk::pattern::Pattern;
use playbox_sdk::types::Algorithm;
use playbox_sdk::{Result, Task, fail, path};

use crate::arguments::{Archive, ArchiveFormat};

const ARCHIVE_ENDINGS: [&str; 8] = [".tar", ".tar.gz", ".tar.bz2", ".tar.xz", ".tar.zst", ".tgz", ".tbz2", ".zip"];

/// Something to pack, under its whole path, and its name in the archive.
type Packed = (Entry, String);

pub fn archive(task: &mut Task, arguments: Archive) -> Result {
    let writing = Writing::new(Wanted::new(&arguments.file_attributes)?, false, None)?;
    let (expanded, excluded) = (expand(&arguments.path)?, expand(&arguments.exclude_path)?);
    let mut paths: Vec<&String> = expanded.iter().filter(|path| !excluded.contains(path)).collect();
    paths.sort();
    paths.dedup();
    let Some(&first) = paths.first() else { fail!(parameter: "path", "Error, no source paths were found") };
    let root = common_folder(&paths);

    let found = files::inspect_all(&Vec::from_iter(paths.iter().map(|&path| Query::new(path).follow(true))));
    let found = found.into_iter().collect::<std::result::Result<Vec<_>, _>>()?;
    let several = arguments.force_archive || paths.len() > 1 || arguments.path.iter().any(|path| is_wildcard(path));
    let whole = several || found[0].as_ref().is_some_and(Entry::is_directory);
    let format = format(arguments.format, whole);
    let dest = match &arguments.dest {
        Some(dest) => dest.clone(),
        None if whole => fail!("Error, must specify \"dest\" when archiving multiple files or trees"),
        None => format!("{first}.{}", arguments.format.as_str()),
    };
    let existing = writing.wanted.query(&dest).follow(true).inspect()?;
    if existing.as_ref().is_some_and(Entry::is_directory) {
        fail!(parameter: "dest", "{dest} is a directory");
    }
    let (present, missing): (Vec<_>, Vec<_>) = paths.into_iter().zip(found).partition(|(_, entry)| entry.is_some());

    let mut packed = Vec::new();
    for (path, entry) in &present {
        packed.extend(gather(path, entry.as_ref().is_some_and(Entry::is_directory), &root, format.container)?);
    }
    packed.retain(|(entry, _)| existing.as_ref().is_none_or(|dest| !dest.is_same_file(entry)));
    // A lone file is compressed whatever the patterns say. An empty one must never take its place.
    if format.container != Container::Bare {
        exclude(&mut packed, &arguments.exclusion_patterns)?;
    } else if packed.is_empty() && !present.is_empty() {
        fail!(parameter: "path", "{first} is not a regular file, or is `dest` itself");
    }

    let state = match () {
        () if present.is_empty() && existing.is_none() => "absent",
        // With nothing to pack, Ansible goes by the name alone.
        () if present.is_empty() && !ARCHIVE_ENDINGS.iter().any(|ending| dest.ends_with(ending)) => "compress",
        () if whole && !missing.is_empty() => "incomplete",
        () if present.is_empty() || format.container != Container::Bare => "archive",
        () => "compress",
    };
    task.set("dest", dest.as_str());
    task.set("dest_state", state);
    task.set("arcroot", root.as_str());
    task.set("missing", Vec::from_iter(missing.iter().map(|(path, _)| path.as_str())));
    let listed = packed.iter().filter(|(entry, _)| format.container != Container::Zip || !entry.is_directory());
    task.set_long_list("archived", listed.map(|(entry, _)| entry.path.as_str().into()));
    task.set("expanded_paths", expanded.clone());
    task.set("expanded_exclude_paths", excluded);

    let mut plan = Plan::about(task, &dest, existing.as_ref());
    match &existing {
        None if present.is_empty() => {}
        Some(entry) if present.is_empty() || holds(&dest, format, &packed) => {
            plan.update(&dest, entry, &writing.wanted)?;
        }
        _ => {
            let members: Vec<_> = packed.iter().map(|(entry, name)| (entry.path.clone(), name.clone())).collect();
            let made = task.unless_check(|_| Ok(archives::pack(format, &members)?))?.unwrap_or_default();
            plan.write(&dest, existing.as_ref(), Content::File(made), &writing);
        }
    }
    if arguments.remove {
        let roots = present.iter().filter_map(|(path, entry)| Some((path.as_str(), entry.as_ref()?)));
        remove(&mut plan, &dest, roots, &packed, &arguments.exclusion_patterns)?;
    }
    plan.apply(task).map(drop)
}

fn is_wildcard(path: &str) -> bool {
    path.contains(['*', '?'])
}

fn expand(paths: &[String]) -> Result<Vec<String>> {
    let mut expanded = Vec::new();
    for path in paths {
        expanded.extend(if is_wildcard(path) { files::glob(path)? } else { vec![path.clone()] });
    }
    Ok(expanded)
}

/// With a slash at its end. A path that ends in one counts as inside itself.
fn common_folder(paths: &[&String]) -> String {
    let mut ends = paths[0].rmatch_indices('/').map(|(slash, _)| &paths[0][..=slash]);
    ends.find(|folder| paths.iter().all(|path| path.starts_with(folder))).unwrap_or_default().to_owned()
}

fn format(name: ArchiveFormat, whole: bool) -> Format {
    let container = if whole { Container::Tar } else { Container::Bare };
    let (container, compression) = match name {
        ArchiveFormat::Zip => (Container::Zip, Compression::None),
        ArchiveFormat::Tar => (Container::Tar, Compression::None),
        ArchiveFormat::Gz => (container, Compression::Gzip),
        ArchiveFormat::Bz2 => (container, Compression::Bzip2),
        ArchiveFormat::Xz => (container, Compression::Xz),
        ArchiveFormat::Zstd => (container, Compression::Zstd),
    };
    Format { container, compression }
}

/// A file, or what a folder holds. The folder itself gets no member.
fn gather(path: &str, folder: bool, root: &str, container: Container) -> Result<Vec<Packed>> {
    let follow = container != Container::Tar;
    let query = |path: &str| Query::new(path).checksum(Algorithm::Sha1);
    let entries = match folder {
        true => query(path).walk(None)?.complete()?,
        false => Vec::from_iter(query(path).inspect()?.map(|entry| Entry { path: String::new(), ..entry })),
    };
    let mut packed = Vec::new();
    for mut entry in entries {
        let whole = path::join(path, &entry.path);
        if follow && entry.is_symlink() {
            entry = query(&whole).follow(true).inspect()?.ok_or_else(|| format!("{whole} is a link to nothing"))?;
        }
        let name =
            if container == Container::Bare { "" } else { whole[root.len()..].trim_start_matches('/') }.to_owned();
        if entry.is_file() || entry.is_directory() || !follow && entry.kind != Kind::Socket {
            packed.push((Entry { path: whole, ..entry }, name));
        }
    }
    Ok(packed)
}

fn exclude(packed: &mut Vec<Packed>, wildcards: &[String]) -> Result {
    if !wildcards.is_empty() {
        let pattern = Pattern::wildcards("exclusion_patterns", wildcards.iter().cloned());
        let texts: Vec<_> = packed.iter().flat_map(|(entry, name)| [entry.path.clone(), name.clone()]).collect();
        let matched = pattern.matching(&texts)?;
        let mut matched = matched.chunks(2);
        packed.retain(|_| matched.next() == Some(&[false; 2]));
    }
    Ok(())
}

/// Whether the archive at `dest` has just these names, with this content.
fn holds(dest: &str, format: Format, packed: &[Packed]) -> bool {
    archives::examine(dest).is_ok_and(|(found, members)| {
        // A tar file that was compressed on its own reads back as its members.
        if let (Container::Bare, Container::Tar, [(entry, _)]) = (format.container, found.container, packed) {
            let is_same = |(_, own): (Format, Vec<Member>)| contents(&own) == contents(&members);
            return found.compression == format.compression && archives::examine(&entry.path).is_ok_and(is_same);
        }
        let mode = |entry: &Entry| if format.container == Container::Bare { 0 } else { entry.mode };
        let new = packed.iter().map(|(entry, name)| (name.as_str(), &entry.checksum, &entry.link_target, mode(entry)));
        found == format && contents(&members) == new.collect()
    })
}

fn contents(members: &[Member]) -> HashSet<(&str, &Option<String>, &Option<String>, u32)> {
    members
        .iter()
        .map(|member| (member.name.trim_end_matches('/'), &member.checksum, &member.link_target, member.mode))
        .collect()
}

/// What was left out of the archive stays, and so do the folders above it.
fn remove<'a>(
    plan: &mut Plan,
    dest: &str,
    roots: impl Iterator<Item = (&'a str, &'a Entry)>,
    packed: &[Packed],
    wildcards: &[String],
) -> Result {
    if !wildcards.is_empty() {
        let files = packed.iter().filter(|(entry, _)| !entry.is_directory());
        files.for_each(|(entry, _)| plan.push(Change::Remove(entry.path.clone())));
        return Ok(());
    }
    let folder = Query::new(path::parent(dest)).follow(true).inspect()?;
    let resolved = path::join(folder.as_ref().map_or("", |folder| &folder.path), path::name(dest));
    for (path, entry) in roots {
        if path::below(&entry.path, &resolved).is_some() {
            fail!(parameter: "dest", "Error, created archive can not be contained in source paths when remove=true");
        }
        plan.remove(path::trim(path), Some(entry));
    }
    Ok(())
}
