//! `find`.

mod conditions;

use playbox_sdk::files::{self, Entry, Query};
use playbox_sdk::types::Algorithm;
use playbox_sdk::{Map, Result, Task, Value, fail, path};

use conditions::Conditions;

playbox_sdk::modules! { find => find }

/// What a search has come across. The entries have their whole paths.
#[derive(Default)]
struct Search {
    entries: Vec<Entry>,
    skipped: Map,
    warnings: Vec<String>,
    examined: usize,
}

/// A folder to list.
struct Root {
    path: String,
    depth: Option<u32>,
    /// Where it really is, and the folders that hold each link on the way to it.
    resolved: String,
    passed: Vec<String>,
}

fn find(task: &mut Task, arguments: arguments::Find) -> Result {
    let conditions = Conditions::new(&arguments)?;
    if let Some(limit) = arguments.limit.filter(|&limit| limit <= 0) {
        fail!(parameter: "limit", "limit cannot be {limit} (leave it out for no limit)");
    }
    let depth =
        if arguments.recurse { arguments.depth.filter(|&depth| depth > 0).map(|depth| depth as u32) } else { Some(1) };

    let mut search = Search::default();
    let queries: Vec<_> =
        arguments.paths.iter().filter(|path| !path.is_empty()).map(|path| Query::new(path).follow(true)).collect();
    for (Query { path, .. }, answer) in queries.iter().zip(files::inspect_all(&queries)) {
        match answer.ok().flatten().filter(Entry::is_directory) {
            Some(folder) => {
                search.list(Root { path: path.clone(), depth, resolved: folder.path, passed: Vec::new() }, &arguments)
            }
            None => search.skip(path, format!("'{path}' is not a directory")),
        }
    }

    let mut found = conditions.select(std::mem::take(&mut search.entries), &mut search)?;
    let limit = arguments.limit.map(|limit| limit as usize).filter(|&limit| found.len() >= limit);
    if let Some(limit) = limit {
        found.sort_by_cached_key(|entry| entry.path.matches('/').count());
        found.truncate(limit);
    }
    if arguments.get_checksum {
        let hash = Algorithm::named(arguments.checksum_algorithm.as_str());
        let queries: Vec<_> = found.iter().map(|entry| Query::new(&entry.path).checksum(hash)).collect();
        for (entry, answer) in found.iter_mut().zip(files::inspect_all(&queries)) {
            entry.checksum = answer.ok().flatten().and_then(|hashed| hashed.checksum);
        }
    }

    search.warnings.into_iter().for_each(|warning| task.warn(warning));
    let message = match (limit, search.skipped.is_empty()) {
        (Some(_), _) => "Limit of matches reached",
        (None, true) => "All paths examined",
        (None, false) => "Not all paths examined, check warnings for details",
    };
    task.set("msg", message);
    task.set("matched", found.len());
    task.set("examined", search.examined);
    task.set("skipped_paths", search.skipped);
    task.set_long_list("files", found.iter().map(describe));
    Ok(())
}

fn describe(entry: &Entry) -> Value {
    let mut status = entry.status(&entry.path);
    for key in ["pw_name", "gr_name"] {
        status.entry(key).or_insert_with(|| "".into());
    }
    status.into()
}

impl Search {
    /// Links are listed as links even with `follow`, as Ansible lists them, so they are entered from here.
    fn list(&mut self, root: Root, arguments: &arguments::Find) {
        let mut roots = vec![root];
        while let Some(root) = roots.pop() {
            // Ansible's count of what it examined takes in the level below `depth`.
            let depth = root.depth.map(|depth| depth.saturating_add(arguments.recurse.into()));
            let mut listing = match Query::new(&root.path).walk(depth) {
                Ok(listing) => listing,
                Err(failure) => {
                    self.skip(&root.path, failure.message);
                    continue;
                }
            };
            self.examined += listing.entries.len();
            listing
                .entries
                .retain(|entry| root.depth.is_none_or(|depth| entry.path.matches('/').count() < depth as usize));
            if arguments.follow {
                roots.extend(root.linked_folders(&listing.entries));
            }
            let whole = |below: &str| path::normalize(&path::join(&root.path, below));
            listing.skipped.into_iter().for_each(|(below, error)| self.skip(&whole(&below), error.message));
            self.entries.extend(listing.entries.into_iter().map(|entry| Entry { path: whole(&entry.path), ..entry }));
        }
    }

    fn skip(&mut self, path: &str, reason: String) {
        self.warnings.push(format!("Skipped '{path}': {reason}"));
        self.skipped.entry(path).or_insert(reason.into());
    }
}

impl Root {
    fn linked_folders(&self, entries: &[Entry]) -> Vec<Self> {
        let left = |link: &Entry| self.depth.map(|depth| depth - 1 - link.path.matches('/').count() as u32);
        let links: Vec<_> = entries.iter().filter(|entry| entry.is_symlink() && left(entry) != Some(0)).collect();
        let queries: Vec<_> =
            links.iter().map(|link| Query::new(path::join(&self.path, &link.path)).follow(true)).collect();
        let answers = if queries.is_empty() { Vec::new() } else { files::inspect_all(&queries) };
        let folders = links.into_iter().zip(queries).zip(answers).filter_map(|((link, query), answer)| {
            let folder = answer.ok()?.filter(Entry::is_directory)?;
            let mut passed = self.passed.clone();
            passed.push(path::join(&self.resolved, &link.path));
            let cycle = passed.iter().any(|link| path::below(&folder.path, link).is_some());
            (!cycle).then(|| Self { path: query.path, depth: left(link), resolved: folder.path, passed })
        });
        folders.rev().collect()
    }
}
