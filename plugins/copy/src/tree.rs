//! Copying a tree: one round trip looks at every destination, and one more makes every change.

use std::collections::HashMap;

use playbox_sdk::files::{self, Change, Entry, Mode, Plan, Query, Update, Wanted, Writing};
use playbox_sdk::sources::MemberKind;
use playbox_sdk::types::Algorithm;
use playbox_sdk::{Result, Task, Value, fail, path};

use crate::item::{Item, Placement, show_diffs};
use crate::{Job, single};

const SETGID: u32 = 0o2000;

/// An item, where it goes, and what is there.
struct Target<'a> {
    item: &'a Item,
    path: String,
    existing: Option<Entry>,
}

impl Target<'_> {
    fn placement(&self) -> Placement<'_> {
        Placement { item: self.item, path: &self.path, existing: self.existing.as_ref() }
    }
}

pub fn copy_local(task: &mut Task, job: &Job, source: &str, items: &[Item]) -> Result {
    let (dest, targets) = observe(job, source, items)?;
    match dest {
        Some(entry) if !entry.is_directory() => fail!(parameter: "dest", "{} is not a directory", job.dest),
        Some(_) => {}
        None => files::require_way(task, &job.dest)?,
    }
    let mut files = targets.iter().filter(|target| target.item.kind == MemberKind::File);
    // Ansible reports a tree of one file as that file.
    let only = files.next().filter(|_| files.next().is_none());
    let mut plan = only.map_or_else(|| Plan::new(task), |only| Plan::about(task, &only.path, only.existing.as_ref()));
    for target in &targets {
        match target.item.kind {
            MemberKind::Directory if target.existing.as_ref().is_some_and(Entry::is_directory) => {}
            MemberKind::Directory => plan.directory(&target.path, target.existing.as_ref(), &job.folders)?,
            MemberKind::Symlink => link(&mut plan, job, target)?,
            MemberKind::File if only.is_some() => {}
            MemberKind::File => {
                single::verify(task, job, &target.placement())?;
                target.placement().plan(&mut plan, job, &job.writing, job.preserve)?;
            }
        }
    }
    match only {
        Some(only) => {
            task.set("dest", only.path.as_str());
            single::place(task, job, plan, only.placement(), None)
        }
        None => {
            task.set("dest", format!("{}/", job.dest.trim_end_matches('/')));
            finish(task, job, plan, &targets)
        }
    }
}

/// What is copied keeps its modes. `mode` and `directory_mode` are for the top alone.
pub fn copy_remote(task: &mut Task, job: &Job, source: &str, root: Entry, follow: bool) -> Result {
    let entries = Query::new(&root.path).follow(follow).checksum(Algorithm::Sha1).walk(None)?.complete()?;
    let entries = [Entry { path: String::new(), ..root }].into_iter().chain(entries);
    let items = entries.map(|entry| Item::from_entry(source, entry)).collect::<Result<Vec<_>>>()?;
    let (dest, targets) = observe(job, source, &items)?;

    let modeless = Wanted { mode: None, inode_flags: None, ..job.folders.clone() };
    let writing = Writing { wanted: modeless.clone(), ..job.writing.clone() };
    // When the tree goes into `dest` under its own name, `dest` is only the folder around it, such as /opt.
    let goes_inside = !source.ends_with('/') && (dest.is_some() || job.dest.ends_with('/'));
    let (top, existing) = match goes_inside {
        true => (path::trim(&targets[0].path), targets[0].existing.as_ref()),
        false => (job.dest.as_str(), dest.as_ref()),
    };
    let is_filled = source.ends_with('/') && existing.is_some_and(Entry::is_directory);
    task.set("dest", if is_filled { format!("{}/", top.trim_end_matches('/')) } else { top.to_owned() });
    if let Some(entry) = existing.filter(|_| !job.force) {
        job.keep(task, entry);
        return Ok(());
    }
    let is_copy = goes_inside || (source.ends_with('/') && !job.dest.ends_with('/'));
    let own = (is_copy && existing.is_none()).then_some(Mode::Exact(items[0].mode));
    let mode = job.folders.mode.clone().or(job.writing.wanted.mode.clone()).or(own);
    let mut plan = Plan::about(task, top, existing);
    if goes_inside && !dest.as_ref().is_some_and(Entry::is_directory) {
        plan.directory(&job.dest, dest.as_ref(), &job.folders)?;
    }
    let mut copies = Copies::default();
    let above = existing.cloned().or_else(|| files::nearest_above(top));
    let setgid = above.map_or(0, |folder| folder.mode & SETGID);
    copies.setgid.insert(path::trim(top), setgid);
    let is_made_as_copy = is_copy && existing.is_none();
    let is_made_first = existing.is_none() && job.dest.ends_with('/') && job.folders.mode.is_some();
    // The top is closed at once. But it keeps the bit until what it holds has got its group, and its owner's access
    // until it is full.
    let before = || existing.map_or_else(|| 0o777 & !files::umask(), |entry| entry.mode);
    let closed = |mode: &Mode| mode.applied_to(before(), true, files::umask);
    let kept = |mode: &Mode| setgid | before() & 0o700 & !closed(mode);
    let last_mode = mode.clone().filter(|mode| !is_made_as_copy && !is_made_first && kept(mode) != 0);
    let mode = last_mode.as_ref().map(|mode| Mode::Exact(closed(mode) | kept(mode))).or(mode);
    let wanted = Wanted { mode, ..job.folders.clone() };
    match is_made_as_copy {
        true => copies.make(&mut plan, &items[0], top, wanted)?,
        // Ansible makes a `dest` that ends in `/` before it copies, so what that holds inherits its flags.
        false if existing.is_none() && job.dest.ends_with('/') => plan.directory(top, None, &wanted)?,
        false => plan.directory(top, existing, &Wanted { inode_flags: None, ..wanted })?,
    }
    for target in targets.iter().skip(usize::from(goes_inside || source.ends_with('/'))) {
        let placement = target.placement();
        match target.item.kind {
            MemberKind::Directory if target.existing.is_none() => {
                let wanted = Wanted { mode: Some(Mode::Exact(target.item.mode)), ..modeless.clone() };
                copies.make(&mut plan, target.item, &target.path, wanted)?;
            }
            MemberKind::Directory => {
                copies.setgid.extend(placement.existing.map(|folder| (path::trim(&target.path), folder.mode & SETGID)));
                plan.directory(&target.path, placement.existing, &modeless)?;
            }
            MemberKind::Symlink => link(&mut plan, job, target)?,
            MemberKind::File => placement.plan(&mut plan, job, &writing, job.preserve || placement.is_stale(job))?,
        }
    }
    copies.finish(&mut plan);
    // What the folder holds would have inherited its flags.
    let has_flags = existing.is_none() && (is_copy || job.dest.ends_with('/'));
    let inode_flags = job.folders.inode_flags.clone().filter(|_| !has_flags);
    let last = Wanted { mode: last_mode, inode_flags, ..Wanted::default() };
    match existing {
        Some(entry) => drop(plan.update(top, entry, &last)?),
        None if last.mode.is_none() && last.inode_flags.is_none() => {}
        None => {
            let attributes = last.for_new(true, None);
            plan.push(Change::Update(Update { path: top.to_owned(), attributes, follow: true }));
        }
    }
    task.set("checksum", Value::Null);
    task.set("md5sum", Value::Null);
    finish(task, job, plan, &targets).inspect_err(|_| copies.open_up(task))
}

/// The folders that are made as copies of others. Each is private until it is full.
#[derive(Default)]
struct Copies<'a> {
    folders: Vec<(&'a Item, &'a str, Wanted)>,
    /// Each folder's bit. A new one keeps what it inherits while it is filled, so that what it holds gets the group.
    setgid: HashMap<&'a str, u32>,
}

impl<'a> Copies<'a> {
    fn make(&mut self, plan: &mut Plan, item: &'a Item, path: &'a str, wanted: Wanted) -> Result {
        let inherited = self.setgid.get(path::parent(path::trim(path))).copied().unwrap_or_default();
        let setgid = *self.setgid.entry(path::trim(path)).or_insert(inherited);
        // What it holds would inherit its flags.
        let private = Wanted { mode: Some(Mode::Exact(0o700 | setgid)), inode_flags: None, ..wanted.clone() };
        plan.directory(path, None, &private)?;
        plan.note(path, "mode", Value::Null, wanted.for_new(true, None).mode.map(files::octal));
        self.folders.push((item, path, wanted));
        Ok(())
    }

    /// Filling a folder changes its times, and would hand its default access list to what it holds.
    fn finish(&self, plan: &mut Plan) {
        self.folders.iter().rev().for_each(|folder| Self::finish_one(plan, folder));
    }

    fn finish_one(plan: &mut Plan, (item, path, wanted): &(&Item, &str, Wanted)) {
        let attributes = item.dated(wanted.clone()).for_new(true, None);
        // The top may have been made through a link to nothing.
        plan.push(Change::Update(Update { path: (*path).to_owned(), attributes, follow: item.below.is_empty() }));
        plan.copy_extended(&item.origin);
    }

    /// Finishes those that a failed copy has made. A later run would find them there, and leave them private.
    fn open_up(&self, task: &mut Task) {
        let queries: Vec<_> = self.folders.iter().map(|(_, path, _)| Query::new(*path).follow(true)).collect();
        let mut plan = Plan::default();
        for (folder, answer) in self.folders.iter().zip(files::inspect_all(&queries)).rev() {
            if answer.is_ok_and(|entry| entry.is_some_and(|entry| entry.is_directory())) {
                Self::finish_one(&mut plan, folder);
            }
        }
        // The task's own failure is the one to report.
        drop(plan.apply(task));
    }
}

/// What is at `dest`, and at each item's place.
fn observe<'a>(job: &Job, source: &str, items: &'a [Item]) -> Result<(Option<Entry>, Vec<Target<'a>>)> {
    let root = path::join(&job.dest, if source.ends_with('/') { "" } else { path::name(source) });
    let query = |item: &Item| {
        let path = path::join(&root, &item.below);
        match item.kind {
            MemberKind::File => job.query(&path),
            kind => job.folders.query(&path).follow(kind == MemberKind::Directory),
        }
    };
    let mut queries: Vec<_> = items.iter().map(query).collect();
    queries.push(job.folders.query(&job.dest).follow(true));
    let mut answers = files::inspect_all(&queries);
    let dest = answers.pop().transpose()?.flatten();
    let targets = items.iter().zip(queries).zip(answers);
    let targets = targets.map(|((item, query), answer)| Ok(Target { item, path: query.path, existing: answer? }));
    Ok((dest, targets.collect::<Result<_>>()?))
}

fn link(plan: &mut Plan, job: &Job, Target { item, path, existing }: &Target) -> Result {
    if existing.is_some() && !job.force {
        return Ok(());
    }
    let made = plan.symlink(path, existing.as_ref(), item.link_target.as_deref().unwrap_or_default());
    match existing {
        Some(link) if !made => drop(plan.update(path, link, &job.folders)?),
        _ => plan.own_link(path, &item.dated(job.folders.clone())),
    }
    Ok(())
}

fn finish(task: &mut Task, job: &Job, plan: Plan, targets: &[Target]) -> Result {
    let files = targets.iter().filter(|target| target.item.kind == MemberKind::File).map(Target::placement);
    show_diffs(task, &files.filter(|placement| placement.is_stale(job)).collect::<Vec<_>>())?;
    plan.apply(task).map(drop)
}
