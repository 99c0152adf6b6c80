//! The states `link` and `hard`.

use playbox_sdk::files::{Change, Entry, Link, Plan, Query, Wanted};
use playbox_sdk::{Result, Task, fail, path};

use crate::{Found, arguments, finish, source};

pub fn symbolic(task: &mut Task, arguments: &arguments::File, found: Found, wanted: &Wanted) -> Result {
    let (path, existing) = (path::trim(&arguments.path), found.own.as_ref());
    task.set("dest", arguments.path.as_str());
    // Ansible reads a link's text only to follow it.
    let is_named = source(arguments).is_some() || arguments.follow && found.followed.is_some();
    let (text, target) = match (source(arguments), existing.and_then(|entry| entry.link_target.as_deref())) {
        (Some(text), _) if found.source.is_none() && !arguments.force => {
            let target = path::join(path::parent(path), text);
            fail!(parameter: "src", "src file does not exist, use \"force=yes\" if you really want to create the link: {target}");
        }
        (Some(text), _) => (text, found.source),
        (None, Some(text)) => (text, found.followed),
        (None, None) => fail!("src is required for creating new symlinks"),
    };
    task.set("src", is_named.then_some(text));

    let mut plan = Plan::about(task, path, existing);
    if let Some(entry) = existing.filter(|entry| !entry.is_symlink()) {
        if !arguments.force {
            fail!("refusing to convert from {} to symlink for {path}", entry.state());
        }
        clear_folder(&mut plan, path, entry)?;
    }
    let made = plan.symlink(path, existing, text);
    match (target, existing) {
        (Some(target), _) if arguments.follow => drop(plan.update(&target.path, &target, wanted)?),
        (None, _) if arguments.follow => {
            task.warn(
                "The link's target does not exist, so it gets no attributes. Set follow to false to set the link's own",
            );
        }
        (_, Some(link)) if !made => drop(plan.update(path, link, wanted)?),
        _ => plan.own_link(path, wanted),
    }
    finish(task, plan)
}

pub fn hard(task: &mut Task, arguments: &arguments::File, found: Found, wanted: &Wanted) -> Result {
    let (mut path, mut existing) = (arguments.path.clone(), found.own);
    task.set("src", source(arguments));
    // A link to a folder counts as one, whatever `follow` says.
    let followed = match found.followed {
        Some(link) if link.is_symlink() => Query::new(&path).follow(true).inspect().ok().flatten(),
        followed => followed,
    };
    if let Some(source) = source(arguments)
        && followed.is_some_and(|entry| entry.is_directory())
    {
        path = path::join(&path, path::name(source));
        existing = Query::new(&path).inspect()?;
    }
    task.set("dest", path.as_str());
    let target = match source(arguments) {
        Some(_) => found.source.ok_or("src does not exist")?,
        None => existing
            .clone()
            .filter(|entry| entry.state() == "hard")
            .ok_or("src is required for creating new hardlinks")?,
    };

    let mut plan = Plan::about(task, &path, existing.as_ref());
    if !existing.as_ref().is_some_and(|entry| entry.is_same_file(&target)) {
        if let Some(entry) = existing.as_ref().filter(|entry| !entry.is_symlink()) {
            if !arguments.force {
                fail!("Cannot link, {} exists at destination {path}", entry.state());
            }
            clear_folder(&mut plan, &path, entry)?;
        }
        plan.note(&path, "state", existing.as_ref().map_or("absent", Entry::state), "hard");
        plan.push(Change::HardLink(Link { path: path.clone(), target: target.path.clone() }));
    }
    plan.update(&path, &target, wanted)?;
    finish(task, plan)
}

/// A link replaces anything but a folder, which must be empty and go first.
fn clear_folder(plan: &mut Plan, path: &str, existing: &Entry) -> Result {
    if existing.is_directory() {
        if !Query::new(path).walk(Some(1))?.entries.is_empty() {
            fail!("the directory {path} is not empty, refusing to convert it");
        }
        plan.push(Change::Remove(path.to_owned()));
    }
    Ok(())
}
