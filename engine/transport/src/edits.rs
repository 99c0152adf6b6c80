//! Keeping a task's change from erasing another's that came after the task had looked.
//!
//! A session remembers what its module saw, and sends that with the next change. The agent takes its turn at those
//! paths, and refuses if one is no longer so. A module that has changed nothing then runs again, and this time has its
//! turn before it looks. What a program printed cannot be checked, so a module that edits through one always does.
//! It also runs again to give way, when it and another task each have a turn that the other needs.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use playbox_agent::lock;
use playbox_agent::protocol::posix::{Opening, Operation};
use playbox_agent::protocol::{
    Attributes, Call, Change, Command, Denial, Details, Effect, Entry, Need, Premise, Query, Reply, Scope, Seen,
    Subject, Turn,
};

use crate::Failure;

/// How long a task waits for one other to finish an edit.
pub const PATIENCE: Duration = Duration::from_secs(30);

/// Only a writer that takes no turns can cause a third.
const MOST_TRIES: u32 = 100;

/// The most turns that a call takes, and the most paths whose metadata alone is remembered. A tree needs neither.
const MOST_PATHS: usize = 256;

/// Which of a module's two sessions.
#[derive(Clone, Copy, PartialEq)]
pub enum Side {
    Machine,
    Controller,
}

/// One try of one module.
pub struct Edit {
    task: u64,
    /// The module that runs this one.
    parent: Option<Arc<Edit>>,
    /// Its patience, if the module edits through programs.
    programs: Option<Duration>,
    tries: u32,
    /// What is taken before anything is read.
    first: Vec<(Side, Subject)>,
    has_changed: AtomicBool,
    has_turns: AtomicBool,
    /// A server would see a second try, so that is then only for a change that would be lost.
    has_requested: AtomicBool,
    /// What the next try is to take first, once this one is void.
    again: Mutex<Option<Vec<(Side, Subject)>>>,
}

impl Edit {
    /// `files` are those that the module's programs are known to edit.
    pub fn new(parent: Option<Arc<Self>>, programs: Option<Duration>, files: Vec<String>) -> Self {
        Self {
            task: parent.as_ref().map_or_else(|| fastrand::u64(..), |parent| parent.task),
            parent,
            programs,
            tries: 1,
            first: files.into_iter().map(|path| (Side::Machine, Subject::File(path))).collect(),
            has_changed: AtomicBool::new(false),
            has_turns: AtomicBool::new(false),
            has_requested: AtomicBool::new(false),
            again: Mutex::default(),
        }
    }

    /// The next try, if this one was ended for it.
    pub fn next_try(&self) -> Option<Self> {
        let first = lock(&self.again).take()?;
        let next = Self::new(self.parent.clone(), self.programs, Vec::new());
        Some(Self { task: self.task, tries: self.tries + 1, first, ..next })
    }

    /// From now on, neither the module nor those above it can run again.
    pub fn note_change(&self) {
        self.lineage().for_each(|edit| edit.has_changed.store(true, SeqCst));
    }

    fn lineage(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |edit| edit.parent.as_deref())
    }

    /// Whether running again would free all of the task's turns, and go unnoticed.
    fn may_start_over(&self) -> bool {
        self.may_run_again()
            && !self.has_requested.load(SeqCst)
            && !self.lineage().skip(1).any(|edit| edit.has_turns.load(SeqCst))
    }

    fn may_run_again(&self) -> bool {
        !self.has_changed.load(SeqCst) && self.tries < MOST_TRIES
    }

    /// Whether it takes its turn before it looks, as it has been overtaken once or cannot run again.
    fn is_wary(&self) -> bool {
        self.tries > 1 || self.has_changed.load(SeqCst)
    }

    fn run_again(&self, side: Side, subjects: Vec<Subject>) -> Failure {
        let mut first = self.first.clone();
        add(&mut first, subjects.into_iter().map(|subject| (side, subject)));
        *lock(&self.again) = Some(first);
        Failure::Agent("The task has to wait for its turn, and look again".into())
    }
}

/// What one session has seen.
pub(crate) struct Ledger {
    edit: Arc<Edit>,
    side: Side,
    writable: Vec<Scope>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// By the path as it was asked for, and whether a link was followed.
    sights: BTreeMap<(String, bool), Sight>,
    /// The programs that were asked, and the accounts if they were.
    asked: Vec<Subject>,
    has_read: bool,
    held: Vec<Subject>,
    scratch: Option<String>,
}

struct Sight {
    premise: Premise,
    resolved: Option<String>,
    has_content: bool,
}

type Send<'a> = &'a mut dyn FnMut(Call, Option<Turn>) -> Result<Reply, Failure>;

impl Ledger {
    pub fn new(edit: Arc<Edit>, side: Side, writable: Vec<Scope>) -> Self {
        Self { edit, side, writable, state: Mutex::default() }
    }

    pub fn widen(&mut self, denial: &Denial) {
        if matches!(denial.need, Need::Write | Need::WriteTree) {
            self.writable.push(Scope::file(&denial.path));
        }
    }

    /// Has `send` make the call, with the turn that it needs.
    pub fn oversee(&self, call: Call, send: Send) -> Result<Reply, Failure> {
        let piecemeal = match (&call, call.operation()) {
            (Call::ReaderOpen(path), _) | (_, Some(Operation::Open(Opening { path, read: true, .. }))) => Some(path),
            _ => None,
        };
        // A new stamp must not take the place of content that was read before.
        let is_read = |path: &String| {
            call.operation().is_some()
                && lock(&self.state).sights.get(&(path.clone(), true)).is_some_and(|sight| sight.has_content)
        };
        if let Some(path) = piecemeal.filter(|path| self.is_writable(path) && !is_read(path)) {
            let details = Details { follow: true, ..Details::default() };
            self.look(Call::Inspect(vec![Query { path: path.clone(), details, checksum: None }]), true, send)?;
        }
        if self.is_change(&call) { self.change(call, send) } else { self.look(call, false, send) }
    }

    fn is_change(&self, call: &Call) -> bool {
        match call {
            Call::Apply(changes) | Call::Extract(_, changes) => {
                let state = lock(&self.state);
                changes.iter().flat_map(paths).any(|path| !state.in_scratch(path))
            }
            Call::Run { .. } | Call::ChildSpawn(_) => call.runs_changing_program(),
            // What is written through a handle was overseen when that was opened.
            Call::Posix(operation) => {
                call.runs_changing_program() || operation.changed().any(|(path, _)| !lock(&self.state).in_scratch(path))
            }
            Call::Fetch(request) | Call::FetchTyped(request, _) | Call::ResponseOpen(request) => {
                request.effect == Effect::Changes
            }
            Call::Scratch | Call::Pack(..) | Call::Close(_) | Call::ChildWrite { .. } | Call::ChildRead(..) => false,
            Call::ResponseRead(..) | Call::ResponseSave(..) | Call::SocketConnect(..) | Call::SocketReceive(..) => {
                false
            }
            Call::SocketTransfer(transfer) => transfer.send.as_ref().is_some_and(|send| !send.data.is_empty()),
            Call::SocketSecure(..) => false,
            call => !call.only_reads(),
        }
    }

    /// By its spelling alone, which is enough to tell what the module means to edit.
    fn is_writable(&self, path: &str) -> bool {
        self.writable.iter().any(|scope| scope.path == "/" || Path::new(path).starts_with(&scope.path))
    }

    /// With `is_stamped`, the module goes on to read the file piece by piece.
    fn look(&self, call: Call, is_stamped: bool, send: Send) -> Result<Reply, Failure> {
        let mut queries = match &call {
            Call::Inspect(queries) | Call::Survey { inspect: queries, .. } => queries.as_slice(),
            Call::Walk(root, _) if root.details.content => std::slice::from_ref(root),
            Call::Posix(operation) => match operation.as_ref() {
                Operation::Describe(query) => std::slice::from_ref(query),
                _ => &[],
            },
            _ => &[],
        };
        let reads = |query: &Query| query.details.content || is_stamped;
        let (has_read, asked) = (queries.iter().any(reads), self.programs(&call));
        if self.writable.is_empty() || (!has_read && queries.len() > MOST_PATHS) {
            queries = &[];
        }
        let mut state = lock(&self.state);
        let mut wanted = Vec::new();
        if self.edit.is_wary() {
            let edited =
                queries.iter().filter(|it| reads(it) && self.is_writable(&it.path) && !state.in_scratch(&it.path));
            wanted.extend(edited.map(|query| Subject::File(query.path.clone())).chain(asked.clone()));
        }
        state.has_read |= has_read;
        add(&mut state.asked, asked);
        let turn = self.turn(&mut state, wanted);
        drop(state);

        let queries = queries.to_vec();
        let (names_scratch, is_posix) = (matches!(call, Call::Scratch), call.operation().is_some());
        if matches!(call, Call::Fetch(_) | Call::FetchTyped(..) | Call::ResponseOpen(_) | Call::SocketConnect(..)) {
            self.edit.has_requested.store(true, SeqCst);
        }
        let reply = self.send_in_turn(call, Some(turn).filter(|turn| !turn.keep.is_empty()), send)?;
        let mut state = lock(&self.state);
        match &reply {
            // A file that is too long to come whole is stamped when it is opened.
            Reply::Inspected(entries) if is_posix && has_read && lacks_content(entries) => {}
            Reply::Inspected(entries) => state.remember_all(queries, entries, is_stamped),
            Reply::Findings(found) => state.remember_all(queries, &found.entries, is_stamped),
            Reply::Listing(listing) => {
                for (root, entry) in
                    queries.iter().cycle().zip(listing.entries.iter().filter(|it| it.content.is_some()))
                {
                    let path = format!("{}/{}", root.path.trim_end_matches('/'), entry.path);
                    state.remember(Query { path, ..root.clone() }, Some(entry), false);
                }
            }
            Reply::Path(path) if names_scratch => state.scratch = Some(path.clone()),
            // A saved response or a packed archive, which is in the scratch folder.
            Reply::Path(path) if !is_posix => {
                state.scratch = path.rsplit_once('/').map(|(folder, _)| folder.to_owned())
            }
            _ => {}
        }
        Ok(reply)
    }

    /// What the call asks or tells, if the module edits through programs.
    fn programs(&self, call: &Call) -> Vec<Subject> {
        let name = |command: &Command| Some(command.arguments.first()?.rsplit('/').next()?.to_owned());
        match call {
            _ if self.edit.programs.is_none() => Vec::new(),
            Call::Accounts { .. } => vec![Subject::Accounts],
            call => call.commands().iter().filter_map(name).map(Subject::Program).collect(),
        }
    }

    /// A turn at those of `wanted`, and of what the try takes first, that the session does not have yet.
    fn turn(&self, state: &mut State, wanted: Vec<Subject>) -> Turn {
        let first = self.edit.first.iter().filter(|(side, _)| *side == self.side).map(|(_, subject)| subject.clone());
        let count = state.held.len();
        // Its next program will need the accounts, and whoever has those may be waiting for what is wanted here.
        let accounts = (!wanted.is_empty() && state.asked.contains(&Subject::Accounts)).then_some(Subject::Accounts);
        add(&mut state.held, first.chain(accounts).chain(wanted));
        let patience = self.edit.programs.filter(|_| self.edit.tries == 1 || !state.held.iter().all(is_file));
        let keep = state.held[count..].to_vec();
        self.edit.has_turns.fetch_or(!keep.is_empty(), SeqCst);
        Turn {
            task: self.edit.task,
            patience: patience.unwrap_or(PATIENCE),
            may_start_over: self.edit.may_start_over(),
            insists: self.edit.programs.is_some_and(|patience| patience >= PATIENCE),
            keep,
            ..Turn::default()
        }
    }

    /// A task that has to give way asks for all its turns in one call on its next try.
    fn send_in_turn(&self, call: Call, turn: Option<Turn>, send: Send) -> Result<Reply, Failure> {
        let borrowed = turn.as_ref().filter(|turn| turn.may_start_over).map(|turn| turn.borrow.clone());
        match (send(call, turn)?, borrowed) {
            (Reply::Failed(error), Some(borrowed)) if error.is_circle() && self.edit.may_run_again() => {
                Err(self.edit.run_again(self.side, [lock(&self.state).held.clone(), borrowed].concat()))
            }
            (Reply::Failed(error), _) if error.is_circle() => Err(Failure::Agent(error.message)),
            (reply, _) => Ok(reply),
        }
    }

    fn change(&self, call: Call, send: Send) -> Result<Reply, Failure> {
        let equivalent = call.operation().and_then(equivalent);
        let changes = match &call {
            Call::Apply(changes) | Call::Extract(_, changes) => changes.as_slice(),
            _ => equivalent.as_slice(),
        };
        let (edit, told) = (&self.edit, self.programs(&call));
        let mut state = lock(&self.state);
        // Whether it is worth running again for something that the change only might rest on.
        let may_doubt = edit.may_run_again() && edit.tries == 1 && !edit.has_requested.load(SeqCst);

        let mut wanted = Vec::new();
        let asked_program = state.asked.iter().any(|subject| *subject != Subject::Accounts);
        if asked_program || (!told.is_empty() && (state.has_read || !state.asked.is_empty())) {
            wanted.extend(state.asked.iter().cloned().chain(told));
            if edit.may_run_again() && state.held.iter().all(is_file) {
                return Err(edit.run_again(self.side, wanted));
            }
        }

        // Folders that are made first are no reason not to run again, and other files do not touch this one.
        let folders = changes.iter().take_while(|change| matches!(change, Change::MakeDirectory(_))).count();
        let plain = changes.iter().take_while(|it| matches!(it, Change::MakeDirectory(_) | Change::Write(_))).count();
        let mut targets = BTreeMap::new();
        for (index, change) in changes.iter().enumerate().filter(|(_, it)| !matches!(it, Change::MakeDirectory(_))) {
            for path in paths(change) {
                targets.entry(Path::new(path)).or_insert(index);
            }
        }
        let detours = state.sights.iter().filter(|((path, _), sight)| sight.resolved.as_ref() != Some(path));
        let ways = detours.filter(|((_, follow), _)| *follow).map(|((path, _), _)| path.clone()).collect();
        let mut premises = Vec::new();
        let is_spent = |(path, _): &(String, bool), Sight { premise, resolved, has_content }: &mut Sight| {
            let target = [Some(path), resolved.as_ref()].into_iter().find_map(|path| targets.get(Path::new(path?)));
            let is_edited = *has_content && (target.is_some() || self.is_writable(path));
            wanted.extend(is_edited.then(|| Subject::File(path.clone())));
            match target {
                Some(&index) if is_edited => {
                    premises.push(Premise { write: (index < plain).then_some(index as u32), ..premise.clone() });
                }
                _ if may_doubt && (is_edited || target.is_some()) => premises.push(premise.clone()),
                _ => {}
            }
            // Anything else may be what changes the path.
            target.is_some() || plain != changes.len() || plain == 0
        };
        let spent: Vec<_> = state.sights.extract_if(.., is_spent).collect();
        let is_single = changes.len() + call.commands().len() == 1;
        let written = targets.keys().filter(|_| targets.len() <= MOST_PATHS);
        let borrow: Vec<_> = written.filter_map(|path| Some(Subject::File(path.to_str()?.to_owned()))).collect();
        let mut turn = Turn { borrow, premises, ways, ..self.turn(&mut state, wanted) };
        // Python opens a file and writes it later. In between, no premise shows that it is being edited.
        if call.commands().is_empty() && state.held.iter().all(is_file) {
            turn.patience = PATIENCE;
        }
        let contested: Vec<_> = state.held.iter().chain(&turn.borrow).cloned().collect();
        drop(state);

        let has_premises = !turn.premises.is_empty();
        let turn = Some(turn).filter(|turn| !contested.is_empty() || !turn.ways.is_empty());
        let reply = self.send_in_turn(call, turn, send);
        if lock(&edit.again).is_some() {
            return reply;
        }
        if matches!(reply, Err(Failure::Denied(_))) && is_single {
            // Nothing has happened, and the call may come again with a wider grant.
            lock(&self.state).sights.extend(spent);
            return reply;
        }
        let is_stale = match &reply {
            Ok(Reply::Failed(error)) => error.is_stale(),
            Ok(Reply::Stopped(stopped)) => stopped.error.is_stale() && stopped.index as usize <= folders,
            _ => false,
        };
        if is_stale && has_premises && edit.may_run_again() {
            return Err(edit.run_again(self.side, contested));
        }
        edit.note_change();
        if let Ok(Reply::Applied(applied)) = &reply {
            let written: Vec<_> =
                applied.iter().take(MOST_PATHS).filter_map(|it| Some(&it.entry.as_ref()?.path)).collect();
            lock(&self.state).sights.retain(|_, sight| sight.resolved.as_ref().is_none_or(|it| !written.contains(&it)));
        }
        reply
    }
}

impl State {
    fn in_scratch(&self, path: &str) -> bool {
        self.scratch.as_ref().is_some_and(|scratch| Path::new(path).starts_with(scratch) && !path.contains("/.."))
    }

    fn remember_all<E>(&mut self, queries: Vec<Query>, entries: &[Result<Option<Entry>, E>], is_stamped: bool) {
        for (query, entry) in queries.into_iter().zip(entries) {
            if let Ok(entry) = entry {
                self.remember(query, entry.as_ref(), is_stamped);
            }
        }
    }

    fn remember(&mut self, Query { path, details, .. }: Query, entry: Option<&Entry>, is_stamped: bool) {
        let (key, has_content) = ((path.clone(), details.follow), details.content || is_stamped);
        let is_outweighed = self.sights.get(&key).map_or(self.sights.len() >= MOST_PATHS, |sight| sight.has_content);
        if (has_content || !is_outweighed) && !self.in_scratch(&path) {
            let query = Query { path, details: Details { access: false, extended: false, ..details }, checksum: None };
            let premise = Premise { query, seen: entry.map(|entry| Seen::of(entry, is_stamped)), write: None };
            let resolved = entry.map(|entry| entry.path.clone()).filter(|path| path.starts_with('/'));
            self.sights.insert(key, Sight { premise, resolved, has_content });
        }
    }
}

/// Adds those that are new, while there is room.
fn add<T: PartialEq>(list: &mut Vec<T>, items: impl IntoIterator<Item = T>) {
    for item in items {
        if list.len() < MOST_PATHS && !list.contains(&item) {
            list.push(item);
        }
    }
}

fn lacks_content<E>(entries: &[Result<Option<Entry>, E>]) -> bool {
    matches!(entries, [Ok(Some(Entry { content: None, .. }))])
}

fn is_file(subject: &Subject) -> bool {
    matches!(subject, Subject::File(_))
}

/// What an operation counts as, among the changes of `files.apply`.
fn equivalent(operation: &Operation) -> Option<Change> {
    let path = operation.changed().next()?.0.to_owned();
    Some(match operation {
        Operation::MakeFolder { .. } => Change::MakeDirectory((path, Attributes::default())),
        _ => Change::Append((path, Vec::new())),
    })
}

/// The paths at which a change leaves something else than there was.
fn paths(change: &Change) -> impl Iterator<Item = &str> {
    let (path, other) = match change {
        Change::Write(write) => (&write.path, None),
        Change::Symlink(link) | Change::HardLink(link) => (&link.path, None),
        Change::MakeNode(node) => (&node.path, None),
        Change::Update(update) => (&update.path, None),
        Change::Rename((from, to)) => (to, Some(from)),
        Change::Append((path, _)) | Change::MakeDirectory((path, _)) | Change::Remove(path) => (path, None),
        Change::RemoveTree(path) => (path, None),
    };
    [path].into_iter().chain(other).map(String::as_str)
}
