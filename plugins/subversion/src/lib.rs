//! `subversion`: a working copy or an export of a repository's folder.

mod program;

use playbox_sdk::{Result, Task, Value, fail, files, http};

use crate::arguments::Subversion as Arguments;
use crate::program::{Position, Svn};

playbox_sdk::modules! { subversion => subversion }

fn subversion(task: &mut Task, arguments: Arguments) -> Result {
    if let Some(password) = http::split_login(&arguments.repo).1.and_then(|login| login.password) {
        task.mask(password);
    }
    let svn = Svn::new(task, &arguments)?;
    if !arguments.checkout && !arguments.update && !arguments.export {
        let position = svn.position(task, svn.observing("info").operands([&arguments.repo]))?;
        task.set("after", position.revision);
        return Ok(());
    }
    let Some(dest) = arguments.dest.as_deref().filter(|dest| !dest.is_empty()) else {
        fail!("the destination directory must be specified unless checkout=no, update=no, and export=no")
    };
    let fetch = |verb, force| {
        let command = svn.changing(verb).flag("--force", force).arguments(["--revision", &arguments.revision]);
        command.operands([&arguments.repo, dest])
    };
    if arguments.export {
        // Here alone, svn takes an `@` in the destination for the start of a revision.
        let mut command = fetch("export", arguments.force);
        command.arguments.last_mut().filter(|_| dest.contains('@')).into_iter().for_each(|dest| dest.push('@'));
        return task.change(|task| svn.run(task, &command)).map(drop);
    }

    let exists = files::exists(dest)?;
    match if exists { svn.working_copy(dest)? } else { None } {
        Some(before) if arguments.update => update(task, &svn, &arguments, dest, &before),
        Some(_) => Ok(()),
        None if exists && !arguments.in_place => {
            fail!(parameter: "dest", "ERROR: {dest} folder already exists, but its not a subversion repository.")
        }
        None if !exists && !arguments.checkout => Ok(()),
        None => {
            if task.change(|task| svn.run(task, &fetch("checkout", exists)))?.is_none() {
                return Ok(());
            }
            if exists && arguments.force {
                svn.revert(task, dest)?;
            }
            report(task, &svn, dest, None).map(drop)
        }
    }
}

fn update(task: &mut Task, svn: &Svn, arguments: &Arguments, dest: &str, before: &Position) -> Result {
    let status = svn.observing("status").arguments(["--quiet", "--ignore-externals"]).directory(dest);
    let is_modified = svn.run(task, &status)?.lines().any(|line| !line.is_empty() && !line.starts_with(['?', 'X']));
    if is_modified && !arguments.force {
        fail!("ERROR: modified files exist in the repository.");
    }
    let revision = ["--revision", &arguments.revision];
    if is_modified {
        task.change(|task| svn.revert(task, dest))?;
    }
    let fetch = |task: &mut Task| {
        let switch =
            arguments.switch.then(|| svn.changing("switch").arguments(revision).operands([&arguments.repo, "."]));
        for command in switch.into_iter().chain([svn.changing("update").arguments(revision)]) {
            task.changed |= svn.run(task, &command.directory(dest))?.lines().any(names_a_change);
        }
        Ok(report(task, svn, dest, Some(before))?.url != before.url)
    };
    let predict = |task: &mut Task| {
        let target = if arguments.switch { &arguments.repo } else { "." };
        let after = svn.position(task, svn.observing("info").arguments(revision).operands([target]).directory(dest))?;
        task.set("before", before.revision.as_str());
        task.set("after", after.revision.as_str());
        Ok(after != *before)
    };
    task.change_or_predict(fetch, predict).map(drop)
}

/// As in `U    file`. The four columns are for its content, its properties, its lock and its place in the tree.
fn names_a_change(line: &str) -> bool {
    line.split_at_checked(4).is_some_and(|(columns, rest)| {
        rest.starts_with(' ') && columns != "    " && columns.chars().all(|column| " ABCDEGRU".contains(column))
    })
}

fn report(task: &mut Task, svn: &Svn, dest: &str, before: Option<&Position>) -> Result<Position> {
    let after = svn.position(task, svn.observing("info").directory(dest))?;
    let lines = |position: &Position| Value::from([position.revision.as_str(), &position.url]);
    task.set("before", before.map(lines));
    task.set("after", lines(&after));
    Ok(after)
}
