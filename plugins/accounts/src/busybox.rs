//! Changes a user with BusyBox, which can add and remove accounts, but leaves the rest to an editor.

use playbox_sdk::files::{self, Attributes, Change, Content, Write};
use playbox_sdk::process::Command;
use playbox_sdk::{Result, Task, fail, spelling};

use crate::arguments::User as Arguments;
use crate::database::{PASSWD, SHADOW};
use crate::user::{Current, FIRST_AGING_FIELD, Settings};
use crate::{refuse, run};

pub const REFUSAL: &str = "with BusyBox's tools. Install the `shadow` package";

pub fn apply(task: &mut Task, arguments: &Arguments, current: &Current, settings: &Settings) -> Result {
    let name = &arguments.name;
    if current.user.is_none() {
        create(task, arguments, settings)?;
    } else {
        // `usermod` would also hand over or move the user's files.
        let moves = settings.home.is_some() && arguments.move_home;
        refuse(&[("uid", settings.uid.is_some()), ("move_home", moves)], &format!("on an existing user {REFUSAL}"))?;
        let gid = settings.group.as_ref().map(|(_, gid)| gid.to_string());
        let fields = [gid, settings.comment.clone(), settings.home.clone(), settings.shell.clone()];
        edit(task, PASSWD, name, &(3..).zip(fields).collect::<Vec<_>>())?;
    }
    for group in &settings.join {
        run(task, &Command::changing("addgroup").operands([name, group]))?;
    }
    for group in &settings.leave {
        delete(task, Command::changing("delgroup"), &[name, group])?;
    }
    let aging = settings.aging.map(|days| days.map(|days| if days < 0 { String::new() } else { days.to_string() }));
    let hash = settings.lock.map(|lock| [if lock { "!" } else { "" }, current.hash.trim_start_matches('!')].concat());
    edit(task, SHADOW, name, &(FIRST_AGING_FIELD..).zip(aging).chain([(1, hash)]).collect::<Vec<_>>())
}

fn create(task: &mut Task, arguments: &Arguments, settings: &Settings) -> Result {
    let lacking = [
        ("non_unique", arguments.account.non_unique),
        ("umask", arguments.umask.is_some()),
        ("uid_min", arguments.uid_min.is_some()),
        ("uid_max", arguments.uid_max.is_some()),
        ("seuser", arguments.seuser.is_some()),
    ];
    refuse(&lacking, REFUSAL)?;
    let command = Command::changing("adduser")
        .argument("-D")
        .option("-u", settings.uid)
        .option("-G", settings.group.as_ref().map(|(name, _)| name))
        .option("-g", settings.comment.as_ref())
        .option("-h", settings.home.as_ref())
        .option("-s", settings.shell.as_ref())
        .option("-k", arguments.skeleton.as_ref())
        .flag("-H", !arguments.create_home)
        .flag("-S", arguments.account.system);
    run(task, &command.operands([&arguments.name]))
}

/// Runs `deluser` or `delgroup`, which would take `--` for a name.
pub fn delete(task: &mut Task, command: Command, names: &[&String]) -> Result {
    if let Some(name) = names.iter().find(|name| name.starts_with('-')) {
        fail!("BusyBox would take the name `{name}` for an option");
    }
    run(task, &command.arguments(names.iter().copied()))
}

/// Replaces fields, by their numbers from 0, in the entry for `name`.
pub fn edit(task: &mut Task, path: &str, name: &str, fields: &[(usize, Option<String>)]) -> Result {
    if fields.iter().all(|(_, value)| value.is_none()) {
        return Ok(());
    }
    let content = spelling::into_text(files::read(path)?.unwrap_or_default());
    let mut rows: Vec<Vec<&str>> = content.split('\n').map(|line| line.split(':').collect()).collect();
    let Some(row) = rows.iter_mut().find(|row| row[0] == name) else { fail!("{name} is not in {path}") };
    for (index, value) in fields {
        match (row.get_mut(*index), value) {
            (Some(field), Some(value)) => *field = value,
            (None, Some(_)) => fail!("the entry for {name} in {path} has too few fields"),
            (_, None) => {}
        }
    }
    let content = spelling::into_bytes(rows.iter().map(|row| row.join(":")).collect::<Vec<_>>().join("\n"));
    let write = Write { follow: true, ..Write::new(path, Content::Bytes(content), Attributes::NONE) };
    task.apply([Change::Write(write)])
}
