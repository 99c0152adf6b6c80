//! Listing a tree, and matching a shell pattern against it.

use std::ffi::OsStr;
use std::path::Path;

use cap_std::fs::{Dir, MetadataExt};
use glob::{MatchOptions, Pattern};
use playbox_spelling::path_text;

use super::inspect::Describer;
use crate::context::Context;
use crate::halt::{Describe, Halt, Outcome, fail, item};
use crate::paths::place::{MOST_LEVELS, is_absent, names, open_folder};
use crate::protocol::{ErrorKind, Listing, Need, Query};

const MOST_ENTRIES: usize = 2_000_000;

pub(crate) fn walk(context: Context, root: &Query, depth: Option<u32>) -> Outcome<Listing> {
    let only_lists = depth == Some(1) && !root.details.content && root.checksum.is_none();
    let need = if only_lists && context.scopes.is_probing() { Need::Read } else { Need::ReadTree };
    let place = context.scopes.to_observe(&root.path, true, need)?;
    let folder = place.enter().describe("list", &root.path)?;
    let depth = depth.map_or(usize::MAX, |depth| depth as usize);
    let mut walk =
        Walk { describer: Describer::new(context), root, depth, entered: Vec::new(), listing: Listing::default() };
    walk.folder(&folder, &place.path, "")?;
    if walk.listing.entries.len() > MOST_ENTRIES {
        return fail(ErrorKind::TooLarge, format!("{} holds more than {MOST_ENTRIES} entries", root.path));
    }
    Ok(walk.listing)
}

struct Walk<'a> {
    describer: Describer<'a>,
    root: &'a Query,
    depth: usize,
    /// The device and inode of each folder from the root down, to notice a cycle.
    entered: Vec<(u64, u64)>,
    listing: Listing,
}

impl Walk<'_> {
    /// Lists `folder`, which is really at `path`, and is `below` the root.
    fn folder(&mut self, folder: &Dir, path: &Path, below: &str) -> Outcome<()> {
        let shown = path_text(path);
        let metadata = folder.dir_metadata().describe("list", &shown)?;
        let identity = (metadata.dev(), metadata.ino());
        if self.entered.len() >= self.depth || self.entered.contains(&identity) {
            return Ok(());
        }
        if self.entered.len() >= MOST_LEVELS {
            return fail(ErrorKind::TooLarge, format!("{shown} is more than {MOST_LEVELS} folders deep"));
        }
        let names = names(folder).describe("list", &shown)?;
        self.entered.push(identity);
        for name in names {
            self.describer.context.check()?;
            if self.listing.entries.len() > MOST_ENTRIES {
                break;
            }
            let below = join(below, &path_text(&name));
            if let Err(error) = item(self.member((folder, &name), &path.join(&name), &below))? {
                self.listing.skipped.push((below, error));
            }
        }
        self.entered.pop();
        Ok(())
    }

    fn member(&mut self, (folder, name): (&Dir, &OsStr), path: &Path, below: &str) -> Outcome<()> {
        let metadata = match folder.symlink_metadata(name) {
            Ok(metadata) => metadata,
            Err(error) if is_absent(&error) => return Ok(()),
            Err(error) => return Err(error).describe("inspect", &path_text(path)),
        };
        if metadata.is_symlink() && self.root.details.follow {
            let scopes = self.describer.context.scopes;
            let target = scopes.find_absolute(path, true)?;
            let found = target.metadata().ok().flatten();
            let need = if found.as_ref().is_some_and(|found| found.is_dir()) { Need::ReadTree } else { Need::Read };
            scopes.require(&join(&self.root.path, below), &target.path, need)?;
            // A link that dangles is described as itself.
            if let (Some(found), Ok(at)) = (found, target.at()) {
                return self.add(at, &found, &target.path, below);
            }
        }
        self.add((folder, name), &metadata, path, below)
    }

    fn add(&mut self, at: (&Dir, &OsStr), metadata: &cap_std::fs::Metadata, path: &Path, below: &str) -> Outcome<()> {
        self.listing.entries.push(self.describer.entry(at, metadata, below.into(), self.root)?);
        if metadata.is_dir() && self.entered.len() < self.depth {
            self.folder(&open_folder(at.0, at.1).describe("list", &path_text(path))?, path, below)?;
        }
        Ok(())
    }
}

fn join(folder: &str, name: &str) -> String {
    if folder.is_empty() || folder.ends_with('/') { format!("{folder}{name}") } else { format!("{folder}/{name}") }
}

pub(crate) fn glob(context: Context, pattern: &str) -> Outcome<Vec<String>> {
    let mut paths = vec![if pattern.starts_with('/') { "/".to_owned() } else { String::new() }];
    for part in pattern.split('/').filter(|part| !part.is_empty()) {
        let Some(wildcard) = wildcard(part) else {
            paths.iter_mut().for_each(|path| *path = join(path, part));
            continue;
        };
        let mut matches = Vec::new();
        for path in &paths {
            context.check()?;
            matches.extend(matching(context, path, &wildcard)?);
            if matches.len() > MOST_ENTRIES {
                return fail(ErrorKind::TooLarge, format!("{pattern} matches more than {MOST_ENTRIES} paths"));
            }
        }
        paths = matches;
    }
    let folders_only = pattern.ends_with('/');
    let mut found = Vec::new();
    for path in paths {
        let metadata = context.scopes.to_describe(&path, folders_only)?.metadata().ok().flatten();
        if metadata.is_some_and(|metadata| metadata.is_dir() || !folders_only) {
            found.push(if folders_only { join(&path, "") } else { path });
        }
    }
    found.sort_unstable();
    Ok(found)
}

/// As in a shell, `**` is `*`, and a `[` that is never closed is an ordinary character.
fn wildcard(part: &str) -> Option<Pattern> {
    let mut characters: Vec<char> = part.contains(['*', '?', '[']).then(|| part.chars().collect())?;
    characters.dedup_by(|next, last| (*next, *last) == ('*', '*'));
    let part = String::from_iter(characters);
    Pattern::new(&part).or_else(|_| Pattern::new(&part.replace('[', "[[]"))).ok()
}

fn matching(context: Context, folder: &str, wildcard: &Pattern) -> Result<Vec<String>, Halt> {
    let options = MatchOptions { require_literal_leading_dot: true, ..MatchOptions::new() };
    let place = context.scopes.to_observe(if folder.is_empty() { "." } else { folder }, true, Need::ReadTree)?;
    let names = place.enter().ok().and_then(|folder| names(&folder).ok()).unwrap_or_default();
    Ok(names
        .iter()
        .map(path_text)
        .filter(|name| wildcard.matches_with(name, options))
        .map(|name| join(folder, &name))
        .collect())
}
