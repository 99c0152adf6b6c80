//! Making the destination match the source's items.

use std::collections::HashSet;

use playbox_sdk::files::{
    self, Answer, Attributes, Change, Content, Entry, Kind, Mode, Owners, Plan, Query, Update, Wanted, Writing,
};
use playbox_sdk::types::{Algorithm, Timestamp};
use playbox_sdk::{Result, Task, controller, path, system};

use crate::options::Options;

/// Where the destination is.
#[derive(Clone, Copy, PartialEq)]
pub enum End {
    Machine,
    Controller,
}

/// Something in the source. The first is the source itself, and a folder comes before what it holds.
pub struct Item {
    pub name: String,
    pub kind: Kind,
    pub mode: u32,
    pub owner: (Option<String>, u32),
    pub group: (Option<String>, u32),
    pub size: u64,
    pub modified: i64,
    pub checksum: Option<String>,
    pub link_target: Option<String>,
    pub content: Content,
}

struct Receiver<'a> {
    end: End,
    options: &'a Options,
    owners: Option<Owners>,
    plan: Plan,
    report: Vec<String>,
    /// The folders whose time the plan disturbs.
    touched: HashSet<String>,
    /// The folders that are being made, in the place of whatever is there.
    fresh: HashSet<String>,
}

pub fn receive(
    task: &mut Task,
    end: End,
    options: &Options,
    (source, dest): (&str, &str),
    mut items: Vec<Item>,
) -> Result {
    let contents_only = source.ends_with('/') || matches!(path::name(source), "." | "..");
    if !contents_only {
        items.iter_mut().for_each(|item| item.name = path::join(path::name(source), &item.name));
    }
    let existing = end.inspect(&[Query::new(dest).follow(true)]).swap_remove(0)?;
    let into_folder =
        items[0].kind == Kind::Directory || dest.ends_with('/') || existing.as_ref().is_some_and(Entry::is_directory);
    let items = select(task, items, options)?;

    let restores = end == End::Machine && (options.owners || options.groups) && system::identify().uid == 0;
    let named =
        items.iter().filter(|_| !options.numeric).map(|item| (item.owner.0.as_deref(), item.group.0.as_deref()));
    let owners = restores.then(|| Owners::look_up(named));
    let mut receiver = Receiver {
        end,
        options,
        owners,
        plan: Plan::default(),
        report: Vec::new(),
        touched: HashSet::new(),
        fresh: HashSet::new(),
    };
    if into_folder && existing.is_none() && !contents_only && !items.is_empty() && !options.only_existing {
        receiver.plan.directory(dest, None, &Wanted::default())?;
    }

    let place = |item: &Item| if into_folder { path::join(path::trim(dest), &item.name) } else { dest.to_owned() };
    let hash = options.by_content().then_some(Algorithm::Sha1);
    let queries: Vec<_> =
        items.iter().map(|item| Query::new(place(item)).follow(item.name.is_empty()).checksum(hash)).collect();
    let (mut folders, mut top) = (Vec::new(), None);
    for ((item, Query { path, .. }), answer) in items.iter().zip(&queries).zip(end.inspect(&queries)) {
        let existing = if receiver.fresh.contains(path::parent(path)) { None } else { answer? };
        if top.is_none() {
            top = Some(existing.as_ref().is_some_and(Entry::is_directory) && item.kind == Kind::Directory);
        }
        if receiver.add(item, path, existing)? && item.kind == Kind::Directory {
            folders.push((item, path));
        }
    }
    if options.delete && top == Some(true) {
        receiver.delete(&queries[0].path, &items)?;
    }
    folders.into_iter().rev().for_each(|(item, path)| receiver.finish_folder(item, path));
    receiver.apply(task)
}

/// The items that the options and the rules let through.
fn select(task: &mut Task, items: Vec<Item>, options: &Options) -> Result<Vec<Item>> {
    let names: Vec<_> = items.iter().map(|item| spelled(&item.name, item.kind)).collect();
    let (mut selected, mut pruned) = (Vec::new(), None::<String>);
    for (item, excluded) in items.into_iter().zip(options.excluded(&names)?) {
        if pruned.as_ref().is_some_and(|folder| folder.is_empty() || path::below(folder, &item.name).is_some()) {
            continue;
        }
        let wanted = match item.kind {
            Kind::File => true,
            Kind::Directory => options.recursive || options.folders,
            Kind::Symlink => options.links,
            _ => {
                task.warn(format!("{} was left out, as it is not a file, a folder or a link", item.name));
                false
            }
        };
        let kept = wanted && (!excluded || item.name.is_empty());
        if item.kind == Kind::Directory && !(kept && (options.recursive || item.name.is_empty())) {
            pruned = Some(item.name.clone());
        }
        selected.extend(kept.then_some(item));
    }
    Ok(selected)
}

fn spelled(name: &str, kind: Kind) -> String {
    [if name.is_empty() { "." } else { name }, if kind == Kind::Directory { "/" } else { "" }].concat()
}

impl End {
    fn inspect(self, queries: &[Query]) -> Vec<Answer> {
        if self == Self::Machine { files::inspect_all(queries) } else { controller::inspect(queries) }
    }
}

impl Receiver<'_> {
    /// Says whether the item is at `path` once the plan is applied.
    fn add(&mut self, item: &Item, path: &str, existing: Option<Entry>) -> Result<bool> {
        let options = self.options;
        let spared = match &existing {
            None => options.only_existing,
            Some(entry) if entry.is_directory() => false,
            Some(entry) => options.only_missing || options.keep_newer && entry.modified.seconds > item.modified,
        };
        if spared {
            return Ok(false);
        }
        let same_kind = existing.as_ref().filter(|entry| entry.kind == item.kind);
        let wanted = self.wanted(item, same_kind);
        let letter = match item.kind {
            Kind::Directory => 'd',
            Kind::Symlink => 'L',
            _ => 'f',
        };
        let stale = same_kind.is_none_or(|entry| self.differs(item, entry));
        let flags = same_kind
            .map_or(Ok("+++++++++".to_owned()), |entry| flags(item, entry, &wanted, stale && options.by_content()))?;
        match same_kind {
            Some(entry) if !stale => {
                if !self.plan.update(path, entry, &wanted)? {
                    return Ok(true);
                }
            }
            _ => self.replace(item, path, existing.as_ref(), wanted)?,
        }
        let action = match (stale, item.kind, self.end) {
            (false, ..) => '.',
            (_, Kind::File, End::Machine) => '<',
            (_, Kind::File, End::Controller) => '>',
            _ => 'c',
        };
        let target = item.link_target.as_ref().map_or(String::new(), |target| format!(" -> {target}"));
        self.report.push(format!("{action}{letter}{flags} {}{target}", spelled(&item.name, item.kind)));
        Ok(true)
    }

    fn differs(&self, item: &Item, entry: &Entry) -> bool {
        match item.kind {
            Kind::File if self.options.by_content() => entry.checksum != item.checksum,
            Kind::File => entry.size != item.size || !self.options.size_only && entry.modified.seconds != item.modified,
            _ => entry.link_target != item.link_target,
        }
    }

    fn replace(&mut self, item: &Item, path: &str, existing: Option<&Entry>, wanted: Wanted) -> Result {
        self.touched.insert(path::parent(path).to_owned());
        if existing.is_some_and(|entry| entry.is_directory() || item.kind == Kind::Directory) {
            self.plan.push(if self.options.delete { Change::RemoveTree } else { Change::Remove }(path.to_owned()));
        }
        match &item.link_target {
            Some(target) => {
                self.plan.symlink(path, None, target);
                self.plan.own_link(path, &wanted);
            }
            // It must stay open to its owner until it is filled.
            None if item.kind == Kind::Directory => {
                self.fresh.insert(path.to_owned());
                self.plan.directory(path, None, &Wanted { mode: Some(Mode::Exact(0o700)), ..wanted })?;
            }
            None => {
                let modified = self.options.times.then_some(Timestamp { seconds: item.modified, nanoseconds: 0 });
                let writing = Writing { wanted: Wanted { modified, ..wanted }, ..Writing::default() };
                self.plan.write(path, existing, item.content.clone(), &writing);
            }
        }
        Ok(())
    }

    fn wanted(&self, item: &Item, existing: Option<&Entry>) -> Wanted {
        let (options, folder) = (self.options, item.kind == Kind::Directory);
        let changes =
            options.mode_changes.iter().filter(|(folders, _)| folders.is_none_or(|folders| folders == folder));
        let mode = changes.fold(item.mode, |mode, (_, change)| change.applied_to(mode, folder, files::umask));
        let mode = match existing {
            // A host does not get to leave a privileged program on the controller.
            _ if options.modes => Some(if self.end == End::Controller && !folder { mode & 0o1777 } else { mode }),
            None => Some(mode & 0o777 & !files::umask()),
            Some(_) => None,
        };
        let timed = options.times && item.kind != Kind::Symlink && (options.folder_times || !folder);
        let late = existing.is_none_or(|entry| entry.modified.seconds != item.modified);
        let owners = |wanted: bool| self.owners.as_ref().filter(|_| wanted);
        Wanted {
            mode: mode.map(Mode::Exact),
            owner: options
                .owner
                .clone()
                .or_else(|| Some(owners(options.owners)?.user(item.owner.0.as_deref(), item.owner.1))),
            group: options
                .group
                .clone()
                .or_else(|| Some(owners(options.groups)?.group(item.group.0.as_deref(), item.group.1))),
            modified: (timed && late).then_some(Timestamp { seconds: item.modified, nanoseconds: 0 }),
            ..Wanted::default()
        }
    }

    /// Removes what lies below `top`, the place of the first item, and is not among the items.
    fn delete(&mut self, top: &str, items: &[Item]) -> Result {
        let (query, depth) = (Query::new(top), (!self.options.recursive).then_some(1));
        let listing = if self.end == End::Machine { query.walk(depth)? } else { controller::walk(&query, depth)? };
        let entries = listing.complete()?;
        let names: Vec<_> = entries.iter().map(|entry| path::join(&items[0].name, &entry.path)).collect();
        let spellings: Vec<_> = names.iter().zip(&entries).map(|(name, entry)| spelled(name, entry.kind)).collect();
        let wanted: HashSet<_> = items.iter().map(|item| item.name.as_str()).collect();
        let replaced: HashSet<_> =
            items.iter().filter(|item| item.kind != Kind::Directory).map(|item| item.name.as_str()).collect();

        // What is excluded stays, with all that it holds and the folders above it.
        let (mut protected, mut passed) = (HashSet::new(), None::<&str>);
        for (name, excluded) in names.iter().zip(self.options.excluded(&spellings)?) {
            if passed.is_some_and(|folder| path::below(folder, name).is_some()) {
                protected.insert(name.as_str());
            } else if excluded && !self.options.delete_excluded || replaced.contains(name.as_str()) {
                passed = Some(name);
                protected.extend(name.match_indices('/').map(|(end, _)| &name[..end]).chain([name.as_str()]));
            }
        }
        for ((entry, name), spelling) in entries.iter().zip(&names).zip(&spellings).rev() {
            if !wanted.contains(name.as_str()) && !protected.contains(name.as_str()) {
                let path = path::join(top, &entry.path);
                self.touched.insert(path::parent(&path).to_owned());
                self.plan.push(Change::RemoveTree(path));
                self.report.push(format!("*deleting   {spelling}"));
            }
        }
        Ok(())
    }

    fn finish_folder(&mut self, item: &Item, path: &str) {
        let Attributes { mode, modified, .. } = self.wanted(item, None).for_new(true, None);
        let fresh = self.fresh.contains(path);
        if fresh || modified.is_some() && self.touched.contains(path) {
            let attributes = Attributes { mode: mode.filter(|_| fresh), modified, ..Attributes::NONE };
            self.plan.push(Change::Update(Update { path: path.to_owned(), attributes, follow: true }));
        }
    }

    fn apply(self, task: &mut Task) -> Result {
        let text: String = self.report.iter().flat_map(|line| [line, "\n"]).collect();
        if !text.is_empty() {
            task.diff_prepared(text.as_str());
        }
        task.set("msg", text);
        task.set("stdout_lines", self.report);
        task.set("rc", 0);
        match self.end {
            End::Machine => self.plan.apply(task).map(drop),
            End::Controller => self.plan.apply_through(task, controller::apply).map(drop),
        }
    }
}

/// What differs, in the letters of `rsync --itemize-changes`.
fn flags(item: &Item, entry: &Entry, wanted: &Wanted, content: bool) -> Result<String> {
    let Attributes { mode, owner, group, modified, .. } = wanted.differences(entry)?;
    let differences = [
        content,
        entry.is_file() && entry.size != item.size,
        modified.is_some(),
        mode.is_some(),
        owner.is_some(),
        group.is_some(),
    ];
    Ok("cstpog"
        .chars()
        .zip(differences)
        .map(|(letter, differs)| if differs { letter } else { '.' })
        .chain("...".chars())
        .collect())
}
