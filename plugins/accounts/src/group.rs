//! The `group` module.

use playbox_sdk::files;
use playbox_sdk::process::Command;
use playbox_sdk::{Result, Task};

use crate::arguments::{AccountState, Group as Arguments};
use crate::database::{self, GROUP, Table};
use crate::{Tools, busybox, check_field, refuse, run, with_definitions};

pub fn group(task: &mut Task, arguments: Arguments) -> Result {
    let Arguments { name, gid, account, .. } = &arguments;
    check_field("name", Some(name))?;
    if account.local {
        refuse(&[("force", arguments.force)], "with 'local'")?;
        refuse(&ranges(&arguments), "with 'local'")?;
    }
    task.set("name", name.as_str());
    task.set("state", account.state.as_str());

    let mut current = find(name, account.local)?;
    let made = match (account.state, current) {
        (AccountState::Absent, None) => return Ok(()),
        (AccountState::Absent, Some(_)) => return task.change(|task| remove(task, &arguments)).map(drop),
        (AccountState::Present, None) => task.change(|task| create(task, &arguments))?,
        (AccountState::Present, Some(current)) => match gid.filter(|gid| *gid != i64::from(current)) {
            Some(gid) => task.change(|task| renumber(task, &arguments, gid))?,
            None => None,
        },
    };
    if made.is_some() {
        current = find(name, account.local)?;
    }
    if let Some(gid) = current {
        task.set("gid", gid);
        task.set("system", account.system);
    }
    Ok(())
}

fn ranges(arguments: &Arguments) -> [(&str, bool); 2] {
    [("gid_min", arguments.gid_min.is_some()), ("gid_max", arguments.gid_max.is_some())]
}

/// The number of the group with this name.
fn find(name: &str, local: bool) -> Result<Option<u32>> {
    let [answer] = files::inspect([Table::query(GROUP)]);
    let mut groups = Table::new(answer)?.groups();
    if !local {
        database::complete(None, &mut groups, &[name]);
    }
    Ok(groups.iter().find(|group| group.name == name).map(|group| group.gid))
}

fn create(task: &mut Task, arguments: &Arguments) -> Result {
    let account = &arguments.account;
    let command = match Tools::find(account.local) {
        Tools::BusyBox => {
            refuse(&[&ranges(arguments)[..], &[("non_unique", account.non_unique)]].concat(), busybox::REFUSAL)?;
            Command::changing("addgroup").flag("-S", account.system)
        }
        tools => {
            let text = |number: Option<i64>| number.map(|number| number.to_string());
            let command = tools.command("groupadd").flag("-o", account.non_unique).flag("-r", account.system);
            with_definitions(command, &[("GID_MIN", text(arguments.gid_min)), ("GID_MAX", text(arguments.gid_max))])
        }
    };
    run(task, &command.option("-g", arguments.gid).operands([&arguments.name]))
}

fn renumber(task: &mut Task, arguments: &Arguments, gid: i64) -> Result {
    let Arguments { name, account, .. } = arguments;
    match Tools::find(account.local) {
        Tools::BusyBox => {
            let mut groups = Vec::new();
            database::complete(None, &mut groups, &[&gid.to_string()]);
            refuse(&[("gid", !groups.is_empty() && !account.non_unique)], "as another group has that number")?;
            busybox::edit(task, GROUP, name, &[(2, Some(gid.to_string()))])
        }
        tools => {
            let command = tools.command("groupmod").option("-g", Some(gid)).flag("-o", account.non_unique);
            run(task, &command.operands([name]))
        }
    }
}

fn remove(task: &mut Task, arguments: &Arguments) -> Result {
    let command = match Tools::find(arguments.account.local) {
        Tools::BusyBox => return busybox::delete(task, Command::changing("delgroup"), &[&arguments.name]),
        tools => tools.command("groupdel").flag("-f", arguments.force),
    };
    run(task, &command.operands([&arguments.name]))
}
