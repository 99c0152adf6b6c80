//! `patch`: gives a patch to GNU patch, unless the files already have it.

use playbox_sdk::files::{Details, Query};
use playbox_sdk::process::Command;
use playbox_sdk::sources::Source;
use playbox_sdk::{Result, Task, fail, files, path};

use crate::arguments::{Patch as Arguments, PatchState};

pub fn patch(task: &mut Task, arguments: Arguments) -> Result {
    let text = read_patch(&arguments)?;
    let dest = arguments.dest.as_deref().filter(|dest| !dest.is_empty());
    let basedir = arguments.basedir.as_deref().filter(|folder| !folder.is_empty());
    for (parameter, given) in [("dest", dest), ("basedir", basedir)] {
        if let Some(given) = given
            && !files::exists(given)?
        {
            fail!(parameter: parameter, "{parameter} {given} doesn't exist");
        }
    }
    // `patch` would go on, and take the place of a file that its user may not write.
    if let Some(dest) = dest
        && let Some(entry) = Query::new(dest).follow(true).detail(Details::ACCESS, true).inspect()?
        && entry.access.is_some_and(|access| !access.writable)
    {
        fail!(parameter: "dest", "dest {dest} is not writable");
    }
    let (folder, file) = match (basedir, dest) {
        (Some(folder), file) => (folder, file),
        (None, Some(dest)) => (path::parent(dest), Some(path::name(dest))),
        (None, None) => fail!("one of the following is required: dest, basedir"),
    };
    let complete = |command: Command, is_reversed| {
        command
            .arguments(["--quiet", "--batch", "--forward", "--reject-file=-"])
            .option("--strip", Some(arguments.strip))
            .flag("--reverse", is_reversed)
            .flag("--binary", arguments.binary)
            .flag("--ignore-whitespace", arguments.ignore_whitespace)
            .operands(file)
            .directory(folder)
            .stdin(text.as_slice())
    };
    let trial = |is_reversed| complete(Command::observing("patch").argument("--dry-run"), is_reversed);
    let takes_back = arguments.state == PatchState::Absent;
    if trial(!takes_back).output()?.succeeded() {
        return Ok(());
    }
    let real = Command::changing("patch").flag("--backup", arguments.backup);
    let real = complete(real.flag("--version-control=numbered", arguments.backup), takes_back);
    let patch = |task: &mut Task, command| task.require(&command).map(|_| true);
    task.change_or_predict(|task| patch(task, real), |task| patch(task, trial(takes_back))).map(drop)
}

fn read_patch(arguments: &Arguments) -> Result<Vec<u8>> {
    if !arguments.remote_src {
        return Source::of("src").file("").read();
    }
    match files::read(&arguments.src)? {
        Some(text) => Ok(text),
        None => fail!(parameter: "src", "src {} doesn't exist", arguments.src),
    }
}
