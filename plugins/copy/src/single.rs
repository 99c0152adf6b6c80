//! Copying one file.

use playbox_sdk::files::{self, Attributes, Change, Entry, Plan, Query, Write};
use playbox_sdk::process::Command;
use playbox_sdk::types::Algorithm;
use playbox_sdk::{Result, Task, fail, hashing, json, path};

use crate::item::{Item, Placement, show_diffs};
use crate::{Job, tree};

/// A larger file is hashed by the machine, so that it never enters the module.
const LARGEST_HASHED: u64 = 4 << 20;

pub enum Origin<'a> {
    Known(Item),
    /// A path on the machine, which may turn out to be a tree.
    Remote {
        path: &'a str,
        follow: bool,
    },
}

/// `name` is what the file is called if `dest` is a folder.
pub fn copy(task: &mut Task, job: &Job, name: Option<&str>, origin: Origin) -> Result {
    // Whether `dest` is a folder is not known yet, so both places are looked at in the one round trip.
    let into_folder = job.dest.ends_with('/');
    let inside = path::join(&job.dest, name.unwrap_or_default());
    let mut queries = vec![
        Query::new(if into_folder { &job.dest } else { path::parent(&job.dest) }).follow(true),
        Query::new(&job.dest).follow(true),
        job.query(&job.dest),
    ];
    queries.extend(name.map(|_| job.query(&inside)));
    if let Origin::Remote { path, .. } = origin {
        queries.extend([Algorithm::Sha1, Algorithm::Md5].map(|hash| Query::new(path).follow(true).checksum(hash)));
    }
    let mut answers = files::inspect_all(&queries).into_iter();
    let mut next = || answers.next().unwrap_or(Ok(None));
    let (folder, followed, at_dest, at_inside) = (next()?, next(), next(), next());

    let is_remote = matches!(origin, Origin::Remote { .. });
    let (item, md5) = match origin {
        Origin::Known(item) => (item, None),
        Origin::Remote { path, follow } => match next()? {
            None => fail!(parameter: "src", "Source {path} not found"),
            Some(entry) if entry.is_directory() => {
                if folder.is_none() {
                    job.approach(task)?;
                }
                return tree::copy_remote(task, job, path, entry, follow);
            }
            Some(entry) => (
                Item::from_entry(path, Entry { path: String::new(), ..entry })?,
                next()?.and_then(|entry| entry.checksum),
            ),
        },
    };
    let (path, existing) =
        match into_folder || followed.is_ok_and(|entry| entry.is_some_and(|entry| entry.is_directory())) {
            true if name.is_none() => fail!(parameter: "dest", "can not use content with a dir as dest"),
            true => (inside.as_str(), at_inside?),
            false => (job.dest.as_str(), at_dest?),
        };
    // Ansible reports where a link that it followed leads.
    let moved = existing.as_ref().filter(|entry| job.writing.follow && path::name(&entry.path) != path::name(path));
    let path = moved.map_or(path, |entry| &entry.path);
    task.set("dest", path);
    // With `remote_src`, Ansible takes a link to nothing for nothing.
    let may_dangle = is_remote && !job.force && existing.as_ref().is_some_and(Entry::is_symlink);
    let job =
        &Job { force: job.force || (may_dangle && Query::new(path).follow(true).inspect()?.is_none()), ..job.clone() };
    if let Some(entry) = existing.as_ref().filter(|_| !job.force) {
        job.keep(task, entry);
        return Ok(());
    }

    let mut plan = Plan::about(task, path, existing.as_ref());
    match folder {
        None => {
            job.approach(task)?;
            if into_folder {
                plan.directory(&job.dest, None, &job.folders)?;
            }
        }
        Some(entry) if !entry.is_directory() => fail!(parameter: "dest", "{} is not a directory", entry.path),
        Some(_) => {}
    }
    place(task, job, plan, Placement { item: &item, path, existing: existing.as_ref() }, md5)
}

/// `checksum` is a check on the transfer, so as in Ansible, a file that is in place passes.
pub fn verify(task: &mut Task, job: &Job, placement: &Placement) -> Result {
    let actual = &placement.item.checksum;
    if job.checksum.is_some() && job.checksum != *actual && placement.is_stale(job) {
        task.set("checksum", actual.clone());
        task.set("expected_checksum", job.checksum.clone());
        fail!(parameter: "checksum", "Copied file does not match the expected checksum. Transfer failed.");
    }
    Ok(())
}

/// A write tells only of a program that turns the content down, so this runs it on a copy.
fn validate(task: &mut Task, item: &Item, words: &[String]) -> Result {
    let copy = path::join(&files::scratch()?, "content");
    files::apply(&[Change::Write(Write::new(&copy, item.content.clone(), Attributes::NONE))])?;
    let arguments = words[1..].iter().map(|word| word.replace("%s", &copy));
    let output = Command::observing(&words[0]).arguments(arguments).output()?;
    if !output.succeeded() {
        fail!(parameter: "validate", "failed to validate: rc:{} error:{}", output.status, output.stderr_text());
    }
    task.set(
        "validation",
        json!({"rc": output.status, "stdout": output.stdout_text(), "stderr": output.stderr_text()}),
    );
    Ok(())
}

/// Finishes a plan about one file, and describes that file in the result.
pub fn place(task: &mut Task, job: &Job, mut plan: Plan, placement: Placement, md5: Option<String>) -> Result {
    let Placement { item, path, .. } = placement;
    let stale = placement.is_stale(job);
    task.set("checksum", item.checksum.clone());
    verify(task, job, &placement)?;
    let mut writing = job.writing.clone();
    if job.reports_validation && stale && !writing.validate.is_empty() {
        task.unless_check(|task| validate(task, item, &std::mem::take(&mut writing.validate)))?;
    }
    placement.plan(&mut plan, job, &writing, job.preserve)?;
    if stale {
        show_diffs(task, &[placement])?;
    } else {
        task.set("path", path);
    }
    let done = plan.apply(task)?;
    match done.diff.filter(|_| !stale) {
        Some(attributes) => task.set("diff", attributes),
        None => task.list_diffs(),
    }
    let md5 = match md5 {
        Some(md5) => Some(md5),
        None if !stale || task.check => return Ok(()),
        None if item.size <= LARGEST_HASHED => Some(hashing::digest(Algorithm::Md5, &item.read()?)),
        None => Query::new(path).follow(true).checksum(Algorithm::Md5).inspect()?.and_then(|entry| entry.checksum),
    };
    task.set("md5sum", md5);
    Ok(())
}
