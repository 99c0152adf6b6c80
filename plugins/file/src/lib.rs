//! `file`: folders, links, attributes and removal.

mod links;
mod temporary;
mod times;

use playbox_sdk::files::{self, Content, Entry, Mode, Plan, Query, Wanted, Writing};
use playbox_sdk::{Map, Result, Task, Value, fail, path};

use arguments::FileState as State;

playbox_sdk::modules! { file => file, tempfile => temporary::tempfile }

const SETGID: u32 = 0o2000;

/// What is at the task's path.
struct Found {
    /// The thing itself, even if it is a link.
    own: Option<Entry>,
    /// What `follow` makes of it.
    followed: Option<Entry>,
    /// What `src` leads to.
    source: Option<Entry>,
}

fn file(task: &mut Task, arguments: arguments::File) -> Result {
    let mut wanted = Wanted::new(&arguments.file_attributes)?;
    if arguments.state == Some(State::Absent) {
        return remove(task, &arguments.path);
    }
    let found = observe(&arguments, &wanted)?;
    let state = arguments.state.unwrap_or(match found.own.as_ref().map(Entry::state) {
        Some("link") => State::Link,
        Some("hard") => State::Hard,
        Some("directory") => State::Directory,
        None if arguments.recurse => State::Directory,
        _ => State::File,
    });
    if arguments.recurse && state != State::Directory {
        fail!(parameter: "recurse", "recurse option requires state to be 'directory'");
    }
    if source(&arguments).is_some() && !matches!(state, State::Link | State::Hard) {
        fail!(parameter: "src", "src option requires state to be 'link' or 'hard'");
    }
    if found.own.is_none() && state != State::File {
        files::require_way(task, &arguments.path)?;
    }
    [wanted.modified, wanted.accessed] = times::wanted(&arguments, state == State::Touch)?;

    // Ansible acts on, and reports, where a link leads.
    let path = match (&found.own, &found.followed) {
        (Some(link), Some(target)) if link.is_symlink() && !target.is_symlink() => target.path.clone(),
        (Some(link), None) => link.leads_to().unwrap_or_default(),
        _ => arguments.path.clone(),
    };
    match state {
        State::Link => links::symbolic(task, &arguments, found, &wanted),
        State::Hard => links::hard(task, &arguments, found, &wanted),
        State::Directory => directory(task, &arguments, &path, found.followed.as_ref(), &wanted),
        State::Touch if found.own.is_some() && found.followed.is_none() => {
            fail!("{} is a link to {path}, which does not exist", arguments.path)
        }
        State::Touch => touch(task, &arguments.path, found.followed.as_ref(), wanted),
        _ => regular(task, &path, found.followed.as_ref(), &wanted),
    }
}

fn source(arguments: &arguments::File) -> Option<&str> {
    arguments.src.as_deref().filter(|source| !source.is_empty())
}

fn observe(arguments: &arguments::File, wanted: &Wanted) -> Result<Found> {
    if arguments.path.is_empty() {
        fail!(parameter: "path", "path is empty");
    }
    // With a last slash, a file would seem not to be there, and the link would take its place unasked.
    let is_link = matches!(arguments.state, Some(State::Link | State::Hard));
    let own = wanted.query(if is_link { path::trim(&arguments.path) } else { &arguments.path });
    let source = source(arguments).map(|source| match arguments.state {
        Some(State::Hard) => wanted.query(source).follow(arguments.follow),
        _ => wanted.query(&path::join(path::parent(&arguments.path), source)).follow(true),
    });
    let queries = [Some(own.clone().follow(arguments.follow)), source];
    let queries: Vec<_> = [own].into_iter().chain(queries.into_iter().flatten()).collect();
    let mut answers = files::inspect_all(&queries).into_iter();
    let own = answers.next().transpose()?.flatten();
    // A link that loops, or leads somewhere closed, leads nowhere.
    let mut next = || answers.next().and_then(|answer| answer.ok()?);
    Ok(Found { own, followed: next(), source: next() })
}

fn remove(task: &mut Task, path: &str) -> Result {
    task.set("path", path);
    task.set("state", "absent");
    if path.is_empty() {
        return Ok(());
    }
    let (names_folder, path) = (path.ends_with('/'), path::trim(path));
    let existing = Query::new(path).inspect()?;
    if names_folder && existing.as_ref().is_some_and(|entry| !entry.is_directory()) {
        match Query::new(path).follow(true).inspect()? {
            Some(entry) if entry.is_directory() => {}
            Some(_) => fail!(parameter: "path", "{path}/ names a folder, but {path} is not a directory"),
            None => return Ok(()),
        }
    }
    let mut plan = Plan::about(task, path, existing.as_ref());
    plan.remove(path, existing.as_ref());
    if task.diff && existing.as_ref().is_some_and(Entry::is_directory) {
        let entries = Query::new(path).walk(None)?.entries;
        let list = |(key, folders): (&str, bool)| {
            let entries = entries.iter().filter(|entry| entry.is_directory() == folders);
            (key.to_owned(), entries.map(|entry| path::join(path, &entry.path)).collect())
        };
        let content = Map::from_iter([("directories", true), ("files", false)].map(list));
        plan.note(path, "path_content", content, Value::Null);
    }
    if existing.is_some() { finish(task, plan) } else { Ok(()) }
}

fn finish(task: &mut Task, plan: Plan) -> Result {
    let done = plan.apply(task)?;
    task.set("diff", done.diff);
    Ok(())
}

fn regular(task: &mut Task, path: &str, existing: Option<&Entry>, wanted: &Wanted) -> Result {
    task.set("path", path);
    let Some(entry) = existing.filter(|entry| !entry.is_directory() && !entry.is_symlink()) else {
        let state = existing.map_or("absent", Entry::state);
        task.set("state", state);
        fail!("file ({path}) is {state}, cannot continue");
    };
    let mut plan = Plan::about(task, path, existing);
    plan.update(path, entry, wanted)?;
    finish(task, plan)
}

fn touch(task: &mut Task, path: &str, existing: Option<&Entry>, wanted: Wanted) -> Result {
    task.set("dest", path);
    let mut plan = Plan::about(task, path, existing);
    if let Some(entry) = existing {
        if plan.update(path, entry, &wanted)? {
            plan.note(path, "state", entry.state(), "touch");
        }
    } else {
        plan.note(path, "state", "absent", "touch");
        plan.write(path, None, Content::Bytes(Vec::new()), &Writing { wanted, follow: true, ..Writing::default() });
    }
    finish(task, plan)
}

fn directory(
    task: &mut Task,
    arguments: &arguments::File,
    path: &str,
    existing: Option<&Entry>,
    wanted: &Wanted,
) -> Result {
    task.set("path", path);
    let mut plan = Plan::about(task, path, existing);
    // A symbolic mode keeps the bit that a new folder starts with.
    let inherits_setgid = || files::nearest_above(path).is_some_and(|folder| folder.mode & SETGID != 0);
    match &wanted.mode {
        Some(mode @ Mode::Symbolic(_)) if existing.is_none() && inherits_setgid() => {
            let bits = mode.applied_to(SETGID | (0o777 & !files::umask()), true, files::umask);
            plan.directory(path, None, &Wanted { mode: Some(Mode::Exact(bits)), ..wanted.clone() })?;
        }
        _ => plan.directory(path, existing, wanted)?,
    }
    if let Some(root) = existing.filter(|_| arguments.recurse) {
        let mut leaving = Vec::new();
        // What a link inside the tree points at is reached by the walk itself.
        for entry in wanted.query(&root.path).walk(None)?.complete()? {
            let entry = Entry { path: path::join(&root.path, &entry.path), ..entry };
            plan.update(&entry.path, &entry, wanted)?;
            if arguments.follow && entry.leads_to().is_some_and(|target| path::below(&root.path, &target).is_none()) {
                leaving.push(entry.path);
            }
        }
        if let Some(first) = leaving.first() {
            let count = leaving.len();
            task.warn(format!("{count} link(s) that lead out of {path} were not followed, such as {first}"));
        }
    }
    finish(task, plan)
}
