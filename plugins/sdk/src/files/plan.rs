//! A plan of changes. Check mode, `changed`, the diff and the result's keys all fall out of it here.

use std::collections::BTreeMap;

use super::{
    Applied, Attributes, Change, Content, Entry, Link, Mode, Query, Stopped, Update, Wanted, Write, inspect_all, octal,
    umask, wit,
};
use crate::http::Request;
use crate::process::Command;
use crate::types::{ErrorKind, Timestamp};
use crate::{Failure, Map, Result, Task, Value, fail, json, process, spelling};

/// How a file is written.
#[derive(Debug, Clone, Default)]
pub struct Writing {
    pub wanted: Wanted,
    pub backup: bool,
    /// Write to what a symlink points at, instead of replacing the link.
    pub follow: bool,
    /// The program that must accept the content, or empty.
    pub validate: Vec<String>,
}

impl Writing {
    /// From a module's usual parameters. It follows links.
    pub fn new(wanted: Wanted, backup: bool, validate: Option<&str>) -> Result<Self> {
        let command = validate.unwrap_or_default();
        if !command.is_empty() && !command.contains("%s") {
            fail!(parameter: "validate", "validate must contain %s: {command}");
        }
        // Ansible formats the command with Python's `%`, so playbooks double any other percent sign.
        Ok(Self { wanted, backup, follow: true, validate: process::split("validate", &command.replace("%%", "%"))? })
    }
}

/// Changes to files, programs and requests, which are made in order until one fails. Changes to files that
/// follow each other are made in one round trip.
#[derive(Default)]
pub struct Plan {
    /// Each program or request, after the changes to files that come before it. The other fields hold the last changes.
    earlier: Vec<(Plan, Step)>,
    changes: Vec<Change>,
    /// Updates that may turn out to change nothing, as when one uid has two names, each with what was there.
    doubtful: Vec<(usize, Ownership)>,
    /// Folders that are made in case they are missing. If the plan stops after them, they alone are no change.
    precautions: Vec<usize>,
    /// New things that need an SELinux context once they exist.
    labels: Vec<(Query, Wanted)>,
    /// Owners for files that take the place of links, to be given if the user may.
    handovers: Vec<Change>,
    /// The changes that make copies, each with its original.
    originals: Vec<(u32, String)>,
    subject: Option<(String, Option<Entry>)>,
    /// The state of each path before and after, if the user wants diffs.
    diffs: Option<Vec<(Map, Map)>>,
}

enum Step {
    Run(Command),
    Send(Request),
}

/// A mode, uid and gid.
type Ownership = [u32; 3];

/// What a call that changes files gives.
type Answer = std::result::Result<Vec<Applied>, Stopped>;

/// What came of a plan.
#[derive(Debug, Default)]
pub struct Done {
    pub changed: bool,
    /// Where the last file that was backed up is kept.
    pub backup: Option<String>,
    /// What is now at the path that the plan is about. In check mode, it is what was there.
    pub entry: Option<Entry>,
    /// That path's state `before` and `after`, if the user wants diffs.
    pub diff: Option<Value>,
}

impl Plan {
    pub fn new(task: &Task) -> Self {
        Self { diffs: task.diff.then(Vec::new), ..Self::default() }
    }

    /// A plan whose result describes `path`, as [`Task::set_file`] does. `existing` is there now.
    pub fn about(task: &Task, path: &str, existing: Option<&Entry>) -> Self {
        Self { subject: Some((path.to_owned(), existing.cloned())), ..Self::new(task) }
    }

    pub fn is_empty(&self) -> bool {
        self.changes.is_empty() && self.earlier.is_empty()
    }

    /// Adds a program, as for [`Task::run`].
    pub fn run(&mut self, command: Command) {
        self.step(Step::Run(command));
    }

    /// Adds a request, as for [`Task::send`].
    pub fn send(&mut self, request: Request) {
        self.step(Step::Send(request));
    }

    /// Adds a change as it is, with no diff.
    pub fn push(&mut self, change: Change) {
        if matches!(change, Change::MakeDirectory(_)) {
            self.precautions.push(self.changes.len());
        }
        self.changes.push(change);
    }

    /// Writes a file in the place of `existing`. Whether that is needed is for the caller to say.
    pub fn write(&mut self, path: &str, existing: Option<&Entry>, content: Content, writing: &Writing) {
        let replaced = existing.filter(|entry| entry.is_file());
        self.push(Change::Write(Write {
            follow: writing.follow,
            backup: writing.backup,
            in_place_fallback: writing.wanted.unsafe_writes,
            validate: writing.validate.clone(),
            ..Write::new(path, content, writing.wanted.for_new(false, replaced))
        }));
        self.label(path, true, &writing.wanted);
    }

    /// Like [`Self::write`], where `followed` was found by following links. If the writing does not follow
    /// them, a file that takes the place of a link gets the mode and owner of the file that it led to.
    pub fn replace(&mut self, path: &str, followed: Option<&Entry>, content: Content, writing: &Writing) -> Result {
        let linked = followed.filter(|entry| !writing.follow && entry.is_file() && entry.path != path);
        let is_link = linked.is_some() && Query::new(path).inspect()?.is_some_and(|own| own.is_symlink());
        let Some(old) = linked.filter(|_| is_link) else {
            self.write(path, followed, content, writing);
            return Ok(());
        };
        let mode = writing.wanted.mode.clone().or(Some(Mode::Exact(old.mode & 0o777)));
        let wanted = Wanted { mode, ..writing.wanted.clone() };
        let kept = |given: &Option<String>, number: u32| given.is_none().then(|| number.to_string());
        let (owner, group) = (kept(&wanted.owner, old.uid), kept(&wanted.group, old.gid));
        // A new owner clears setuid, so the mode is set again.
        let attributes = Attributes { owner, group, mode: wanted.for_new(false, linked).mode, ..Attributes::NONE };
        self.handovers.push(Change::Update(Update { path: path.to_owned(), attributes, follow: false }));
        self.write(path, linked, content, &Writing { wanted, ..writing.clone() });
        Ok(())
    }

    /// Has the last change, which is a write or an update, take on the extended attributes of `original`.
    pub fn copy_extended(&mut self, original: &str) {
        let last = self.changes.len().checked_sub(1);
        self.originals.extend(last.map(|index| (index as u32, original.to_owned())));
    }

    /// Makes sure of a folder. New folders above it get the same attributes.
    pub fn directory(&mut self, path: &str, existing: Option<&Entry>, wanted: &Wanted) -> Result {
        match existing {
            Some(entry) if entry.is_directory() => drop(self.update(path, entry, wanted)?),
            Some(entry) => fail!("{path} already exists as a {}", entry.state()),
            None => {
                let attributes = wanted.for_new(true, None);
                self.note(path, "state", "absent", "directory");
                if let Some(mode) = attributes.mode.filter(|&mode| self.diffs.is_some() && mode != 0o777 & !umask()) {
                    self.note(path, "mode", octal(0o777 & !umask()), octal(mode));
                }
                self.changes.push(Change::MakeDirectory((path.to_owned(), attributes)));
                self.label(path, true, wanted);
            }
        }
        Ok(())
    }

    /// Makes sure of a symlink, and says whether it has to be made. It replaces anything but a folder.
    pub fn symlink(&mut self, path: &str, existing: Option<&Entry>, target: &str) -> bool {
        match existing.and_then(|entry| entry.link_target.as_deref()) {
            Some(current) if current == target => return false,
            Some(current) => self.note(path, "src", current, target),
            None => self.note(path, "state", existing.map_or("absent", Entry::state), "link"),
        }
        self.push(Change::Symlink(Link { path: path.to_owned(), target: target.to_owned() }));
        true
    }

    /// Gives a symlink that the plan makes its owner and times. A link has no mode or flags.
    pub fn own_link(&mut self, path: &str, wanted: &Wanted) {
        let attributes = Attributes { mode: None, inode_flags: None, ..wanted.for_new(false, None) };
        if attributes != Attributes::NONE {
            self.push(Change::Update(Update { path: path.to_owned(), attributes, follow: false }));
        }
        self.label(path, false, wanted);
    }

    /// Gives `entry`, which is at `path`, what it lacks, and says whether it lacks anything.
    pub fn update(&mut self, path: &str, entry: &Entry, wanted: &Wanted) -> Result<bool> {
        let attributes = wanted.differences(entry)?;
        if attributes == Attributes::NONE {
            return Ok(false);
        }
        self.note_attributes(path, entry, &attributes);
        if (Attributes { mode: None, owner: None, group: None, ..attributes.clone() }) == Attributes::NONE {
            self.doubtful.push((self.changes.len(), ownership(entry)));
        }
        self.push(Change::Update(Update { path: path.to_owned(), attributes, follow: !entry.is_symlink() }));
        Ok(true)
    }

    /// Makes sure that nothing is at `path`. A folder goes with all that it holds.
    pub fn remove(&mut self, path: &str, existing: Option<&Entry>) {
        if let Some(entry) = existing {
            self.note(path, "state", entry.state(), "absent");
            self.push(if entry.is_directory() { Change::RemoveTree } else { Change::Remove }(path.to_owned()));
        }
    }

    /// Shows in the diff that something about `path` changes. A null is left out.
    pub fn note(&mut self, path: &str, key: &str, before: impl Into<Value>, after: impl Into<Value>) {
        self.note_values(path, key, [before.into(), after.into()]);
    }

    /// Makes the changes, unless in check mode, and reports them. It sets `backup_file` if there is one.
    pub fn apply(self, task: &mut Task) -> Result<Done> {
        self.apply_all(task, |changes, originals| match originals.is_empty() {
            true => wit::apply(changes),
            false => wit::apply_copying(changes, originals),
        })
    }

    /// The same, through another call that changes files, such as `controller::apply`.
    pub fn apply_through(self, task: &mut Task, mut apply: impl FnMut(&[Change]) -> Answer) -> Result<Done> {
        self.apply_all(task, |changes, _| apply(changes))
    }

    fn step(&mut self, step: Step) {
        let (earlier, subject) = (std::mem::take(&mut self.earlier), self.subject.clone());
        let rest = Self { earlier, subject, diffs: self.diffs.is_some().then(Vec::new), ..Self::default() };
        let files = std::mem::replace(self, rest);
        self.earlier.push((files, step));
    }

    fn apply_all(
        mut self,
        task: &mut Task,
        mut apply: impl FnMut(&[Change], &[(u32, String)]) -> Answer,
    ) -> Result<Done> {
        let mut done = Done { entry: self.subject.as_mut().and_then(|(_, entry)| entry.take()), ..Done::default() };
        for (files, step) in std::mem::take(&mut self.earlier) {
            files.apply_files(task, &mut done, &mut apply)?;
            match step {
                Step::Run(command) => drop(task.run(&command)?),
                Step::Send(request) => drop(task.send(&request)?),
            }
            done.changed = true;
        }
        self.apply_files(task, &mut done, &mut apply)?;
        Ok(done)
    }

    fn apply_files(
        mut self,
        task: &mut Task,
        done: &mut Done,
        apply: &mut impl FnMut(&[Change], &[(u32, String)]) -> Answer,
    ) -> Result {
        let subject = self.subject.map(|(path, _)| path);
        if task.check {
            done.changed |= !self.changes.is_empty();
        } else if !self.changes.is_empty() {
            let applied = apply(&self.changes, &self.originals).map_err(|stopped| {
                let mut made = self.changes.iter().enumerate().take(stopped.index as usize);
                task.changed |= made.any(|(index, _)| !self.precautions.contains(&index));
                task.stopped(stopped)
            })?;
            let idle =
                |(index, before): &&(usize, Ownership)| applied[*index].entry.as_ref().map(ownership) == Some(*before);
            done.changed |= self.doubtful.iter().filter(idle).count() < applied.len();
            task.changed |= done.changed;
            if let Some(diffs) = &mut self.diffs {
                settle_diffs(diffs, &self.changes, &applied);
            }
            let handed = hand_over(&self.handovers)?;
            for (change, applied) in self.changes.iter().zip(applied).chain(self.handovers.iter().zip(handed)) {
                done.backup = applied.backup.or(done.backup.take());
                if Some(change.path()) == subject.as_deref() {
                    done.entry = applied.entry;
                }
            }
            relabel(&self.labels)?;
        }
        task.changed |= done.changed;
        if let (Some(diffs), Some(path)) = (&self.diffs, &subject) {
            let bare = Map::from_iter([("path".to_owned(), path.as_str().into())]);
            let own = diffs.iter().find(|(before, _)| before["path"] == *path);
            let (before, after) = own.map_or((&bare, &bare), |(before, after)| (before, after));
            if own.is_some() || done.diff.is_none() {
                done.diff = Some(json!({"before": before, "after": after}));
            }
        }
        for (before, after) in self.diffs.into_iter().flatten() {
            task.diff_state(before, after);
        }
        if let Some(backup) = &done.backup {
            task.set("backup_file", backup.as_str());
        }
        if let Some(entry) = &done.entry {
            task.set_file(entry);
        }
        Ok(())
    }

    fn label(&mut self, path: &str, follow: bool, wanted: &Wanted) {
        if wanted.has_context() {
            self.labels.push((wanted.query(path).follow(follow), wanted.clone()));
        }
    }

    fn note_values(&mut self, path: &str, key: &str, values: [Value; 2]) {
        let Some(diffs) = &mut self.diffs else { return };
        let (mut before, mut after) = diffs.pop_if(|(before, _)| before["path"] == path).unwrap_or_default();
        for (side, value) in [&mut before, &mut after].into_iter().zip(values) {
            side.insert("path".to_owned(), path.into());
            if !value.is_null() {
                side.insert(key.to_owned(), value);
            }
        }
        diffs.push((before, after));
    }

    fn note_attributes(&mut self, path: &str, entry: &Entry, attributes: &Attributes) {
        let text = |text: &Option<String>| text.as_deref().map(Value::from);
        if self.diffs.is_none() {
            return;
        }
        for (key, before, after) in [
            ("owner", entry.uid.into(), text(&attributes.owner)),
            ("group", entry.gid.into(), text(&attributes.group)),
            ("mode", octal(entry.mode).into(), text(&attributes.mode.map(octal))),
            ("atime", time(entry.accessed), attributes.accessed.map(time)),
            ("mtime", time(entry.modified), attributes.modified.map(time)),
            ("attributes", entry.inode_flags().unwrap_or_default().into(), text(&attributes.inode_flags)),
            ("secontext", entry.selinux_context().unwrap_or_default().into(), text(&attributes.selinux_context)),
        ] {
            if let Some(after) = after {
                self.note(path, key, before, after);
            }
        }
    }
}

impl Task {
    fn stopped(&mut self, Stopped { error, rejection, .. }: Stopped) -> Failure {
        let Some(rejection) = rejection else { return error.into() };
        let [stdout, stderr] = [&rejection.stdout, &rejection.stderr].map(|bytes| spelling::text(bytes));
        let message = format!("failed to validate: rc:{} error:{stderr}", rejection.status);
        self.set("exit_status", rejection.status);
        self.set("stdout", stdout);
        self.set("stderr", stderr);
        Failure::of("validate", message)
    }
}

fn hand_over(changes: &[Change]) -> Result<Vec<Applied>> {
    match if changes.is_empty() { Ok(Vec::new()) } else { wit::apply(changes) } {
        Err(stopped) if stopped.error.kind == ErrorKind::PermissionDenied => Ok(Vec::new()),
        applied => applied.map_err(|stopped| stopped.error.into()),
    }
}

fn time(time: Timestamp) -> Value {
    if time == super::NOW { "now".into() } else { super::status::seconds(time) }
}

/// Puts in what is only known once the changes are made: the numbers of owners, and when "now" was.
fn settle_diffs(diffs: &mut [(Map, Map)], changes: &[Change], applied: &[Applied]) {
    let entries: BTreeMap<_, _> = changes.iter().map(Change::path).zip(applied).collect();
    for (_, after) in diffs {
        let Some(entry) = after["path"].as_str().and_then(|path| entries.get(path)?.entry.as_ref()) else { continue };
        let (owner, group) = (entry.uid.into(), entry.gid.into());
        for (key, value) in
            [("owner", owner), ("group", group), ("atime", time(entry.accessed)), ("mtime", time(entry.modified))]
        {
            if let Some(slot) = after.get_mut(key) {
                *slot = value;
            }
        }
    }
}

fn ownership(entry: &Entry) -> Ownership {
    [entry.mode, entry.uid, entry.gid]
}

fn relabel(labels: &[(Query, Wanted)]) -> Result {
    if labels.is_empty() {
        return Ok(());
    }
    let queries: Vec<_> = labels.iter().map(|(query, _)| query.clone()).collect();
    let mut changes = Vec::new();
    for (answer, (_, wanted)) in inspect_all(&queries).into_iter().zip(labels) {
        if let Some(entry) = answer?
            && let Some(context) = wanted.other_context(&entry)?
        {
            let attributes = Attributes { selinux_context: Some(context), ..Attributes::NONE };
            changes.push(Change::Update(Update { path: entry.path, attributes, follow: false }));
        }
    }
    if changes.is_empty() { Ok(()) } else { super::apply(&changes).map(drop) }
}
