//! One thing to copy, wherever it comes from, and what placing a file takes.

use playbox_sdk::files::{self, Content, Entry, Kind, LARGEST_DIFF, Mode, Plan, Query, Wanted, Writing};
use playbox_sdk::sources::{Member, MemberKind, Source};
use playbox_sdk::types::{Algorithm, Timestamp};
use playbox_sdk::{Result, Task, fail, hashing, path};

use crate::Job;

pub struct Item {
    /// Its path below the source, which is empty for the source itself.
    pub below: String,
    /// Where it comes from, for the diff.
    pub origin: String,
    pub kind: MemberKind,
    pub mode: u32,
    pub size: u64,
    pub checksum: Option<String>,
    pub link_target: Option<String>,
    pub content: Content,
    /// When it was last read and modified, if its copy gets these times and its extended attributes.
    pub times: Option<[Timestamp; 2]>,
}

impl Item {
    pub fn from_bytes(bytes: Vec<u8>) -> Self {
        Self {
            below: String::new(),
            origin: String::new(),
            kind: MemberKind::File,
            // What `mode: preserve` gives in Ansible, which keeps such content in a temporary file.
            mode: 0o600,
            size: bytes.len() as u64,
            checksum: Some(hashing::digest(Algorithm::Sha1, &bytes)),
            link_target: None,
            content: Content::Bytes(bytes),
            times: None,
        }
    }

    pub fn from_member(root: &str, member: Member) -> Self {
        let Member { path: below, kind, mode, size, checksum, link_target, .. } = member;
        let (origin, content) = (path::join(root, &below), Source::of("src").file(&below).content());
        Self { below, origin, kind, mode, size, checksum, link_target, content, times: None }
    }

    /// `entry` is on the machine, and its `path` is below `root`.
    pub fn from_entry(root: &str, entry: Entry) -> Result<Self> {
        let Entry { path: below, kind, mode, size, checksum, link_target, accessed, modified, .. } = entry;
        let origin = path::join(root, &below);
        let kind = match kind {
            Kind::File if checksum.is_none() => fail!(parameter: "src", "Source {origin} not readable"),
            Kind::File => MemberKind::File,
            Kind::Directory => MemberKind::Directory,
            Kind::Symlink => MemberKind::Symlink,
            _ => fail!(parameter: "src", "Source {origin} is not a file, a folder or a link"),
        };
        let (content, times) = (Content::File(origin.clone()), Some([accessed, modified]));
        Ok(Self { below, content, origin, kind, mode, size, checksum, link_target, times })
    }

    /// `wanted`, with the times that a copy gets.
    pub fn dated(&self, wanted: Wanted) -> Wanted {
        let [accessed, modified] = self.times.map(|times| times.map(Some)).unwrap_or_default();
        Wanted { accessed, modified, ..wanted }
    }

    pub fn read(&self) -> Result<Vec<u8>> {
        match &self.content {
            Content::Bytes(bytes) => Ok(bytes.clone()),
            Content::Source(file) => file.read(),
            Content::Member(_) => fail!("a member of an archive cannot be copied"),
            Content::File(path) => Ok(files::read(path)?.unwrap_or_default()),
        }
    }
}

/// A file and where it goes.
pub struct Placement<'a> {
    pub item: &'a Item,
    pub path: &'a str,
    pub existing: Option<&'a Entry>,
}

impl Job {
    /// What [`Placement`] needs to know about a destination.
    pub fn query(&self, path: &str) -> Query {
        let follow = self.writing.follow || self.sees_through_link;
        self.writing.wanted.query(path).follow(follow).checksum(self.force.then_some(Algorithm::Sha1))
    }
}

impl Placement<'_> {
    pub fn is_stale(&self, job: &Job) -> bool {
        self.existing.is_none_or(|entry| job.force && entry.checksum != self.item.checksum)
    }

    pub fn plan(&self, plan: &mut Plan, job: &Job, writing: &Writing, preserve: bool) -> Result {
        // As in Ansible, a link that leads nowhere is replaced, and not followed.
        let mut writing = Writing { follow: writing.follow && self.existing.is_some(), ..writing.clone() };
        if preserve {
            writing.wanted.mode = Some(Mode::Exact(self.item.mode));
        }
        match self.existing {
            Some(_) if !job.force => {}
            Some(entry) if entry.is_directory() => fail!("{} is a directory, and its source is a file", self.path),
            Some(entry) if !self.is_stale(job) => drop(plan.update(self.path, entry, &writing.wanted)?),
            _ if job.sees_through_link => {
                plan.replace(self.path, self.existing, self.item.content.clone(), &writing)?
            }
            _ => {
                writing.wanted = self.item.dated(writing.wanted);
                plan.write(self.path, self.existing, self.item.content.clone(), &writing);
                if self.item.times.is_some() {
                    plan.copy_extended(&self.item.origin);
                }
            }
        }
        Ok(())
    }
}

/// Shows how each file changes, reading all the old ones in one round trip.
pub fn show_diffs(task: &mut Task, placements: &[Placement]) -> Result {
    if !task.diff {
        return Ok(());
    }
    let small =
        |placement: &Placement| placement.item.size.max(placement.existing.map_or(0, |old| old.size)) <= LARGEST_DIFF;
    let queries = placements.iter().filter(|placement| small(placement) && placement.existing.is_some());
    let queries: Vec<_> = queries
        .map(|placement| Query::new(placement.path).follow(placement.existing.is_some_and(Entry::is_file)).content())
        .collect();
    let mut answers = if queries.is_empty() { Vec::new() } else { files::inspect_all(&queries) }.into_iter();
    for placement in placements {
        let Placement { item, path, existing } = placement;
        if small(placement) {
            let before = existing.and_then(|_| answers.next()?.ok()??.content).unwrap_or_default();
            // Inline content has no file of its own to name.
            let origin = if item.origin.is_empty() { *path } else { &item.origin };
            task.diff_bytes((existing.map_or("", |_| path), &before), (origin, &item.read()?));
        } else {
            task.diff_prepared(format!("diff skipped: {path} is larger than {LARGEST_DIFF} bytes\n"));
        }
    }
    Ok(())
}
