//! `tempfile`.

use playbox_sdk::files::{Change, Content, Plan, Query, Wanted, Write};
use playbox_sdk::{Result, Task, clock, fail, path};

use crate::arguments::{Tempfile, TempfileState};

const LETTERS: &[u8; 32] = b"abcdefghijklmnopqrstuvwxyz234567";

/// Nobody can guess this many, so nobody can have made the folder first.
const LENGTH: u32 = 12;

pub fn tempfile(task: &mut Task, arguments: Tempfile) -> Result {
    for (parameter, text) in [("prefix", &arguments.prefix), ("suffix", &arguments.suffix)] {
        if text.contains('/') {
            fail!(parameter: parameter, "{parameter} must be a valid file name component, with no `/`, got: {text}");
        }
    }
    let given = Some(arguments.path.as_str()).filter(|path| !matches!(*path, "" | "$TMPDIR")).unwrap_or("/tmp");
    let Some(folder) = Query::new(given).follow(true).inspect()?.filter(|entry| entry.is_directory()) else {
        fail!(parameter: "path", "{given} is not a directory");
    };
    let random: String =
        clock::random(LENGTH).iter().map(|&byte| char::from(LETTERS[usize::from(byte % 32)])).collect();
    let folder_setgid = folder.mode & crate::SETGID;
    let folder = if given.starts_with('/') { given } else { &folder.path };
    let path = path::join(folder, &[arguments.prefix, random, arguments.suffix].concat());

    let mut plan = Plan::about(task, &path, None);
    plan.push(match arguments.state {
        TempfileState::Directory => {
            Change::MakeDirectory((path.clone(), Wanted::mode(0o700 | folder_setgid).for_new(true, None)))
        }
        TempfileState::File => {
            let attributes = Wanted::mode(0o600).for_new(false, None);
            Change::Write(Write { exclusive: true, ..Write::new(&path, Content::Bytes(Vec::new()), attributes) })
        }
    });
    plan.apply(task)?;
    task.set("path", path);
    Ok(())
}
