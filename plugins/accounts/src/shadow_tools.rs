//! Changes a user with `useradd` and `usermod`, or with libuser's likenesses of them.

use playbox_sdk::process::Command;
use playbox_sdk::{Result, Task};

use crate::arguments::User as Arguments;
use crate::user::{Current, Settings};
use crate::{Tools, run, with_definitions};

pub fn apply(task: &mut Task, tools: Tools, arguments: &Arguments, current: &Current, settings: &Settings) -> Result {
    let name = &arguments.name;
    let mut command = tools
        .command(if current.user.is_some() { "usermod" } else { "useradd" })
        .option("-u", settings.uid)
        .flag("-o", settings.uid.is_some() && arguments.account.non_unique)
        .option("-g", settings.group.as_ref().map(|(_, gid)| gid))
        .option("-c", settings.comment.as_ref())
        .option("-d", settings.home.as_ref())
        .option("-s", settings.shell.as_ref());
    if tools == Tools::Shadow && !(settings.join.is_empty() && settings.leave.is_empty()) {
        let only_adds = current.user.is_some() && settings.leave.is_empty();
        let kept = current.memberships(name).filter(|group| !only_adds && !settings.leave.contains(group));
        let groups: Vec<&str> = kept.chain(&settings.join).map(String::as_str).collect();
        command = command.flag("-a", only_adds).argument("-G").argument(groups.join(","));
    }
    command = match current.user {
        None => for_new_user(command, tools, arguments, current),
        Some(_) => command.flag("-m", settings.home.is_some() && arguments.move_home),
    };
    if current.user.is_none() || command.arguments.len() > 1 {
        run(task, &command.operands([name]))?;
    }

    if tools == Tools::Libuser {
        for (flag, groups) in [("-M", &settings.join), ("-m", &settings.leave)] {
            for group in groups {
                run(task, &Command::changing("lgroupmod").arguments([flag, name]).operands([group]))?;
            }
        }
    }
    // libuser would decline to lock a password that is no hash, such as `*`.
    if let Some(lock) = settings.lock {
        run(task, &Command::changing("usermod").argument(if lock { "-L" } else { "-U" }).operands([name]))?;
    }
    if settings.aging != [None; 5] {
        let options = ["-m", "-M", "-W", "-I", "-E"].into_iter().zip(settings.aging);
        let command = options.fold(Command::changing("chage"), |command, (flag, days)| command.option(flag, days));
        run(task, &command.operands([name]))?;
    }
    Ok(())
}

fn for_new_user(command: Command, tools: Tools, arguments: &Arguments, current: &Current) -> Command {
    // `useradd` fails if it cannot make a group of the user's name, so it is told not to try.
    let name_is_taken = arguments.group.is_none() && current.groups.iter().any(|group| group.name == arguments.name);
    let command = command
        .flag(if tools == Tools::Libuser { "-n" } else { "-N" }, name_is_taken)
        .flag("-m", arguments.create_home && tools == Tools::Shadow)
        .flag("-M", !arguments.create_home)
        .option("-k", arguments.skeleton.as_ref().filter(|_| arguments.create_home))
        .option("-Z", arguments.seuser.as_ref())
        .flag("-r", arguments.account.system);
    let text = |number: Option<i64>| number.map(|number| number.to_string());
    let definitions = [
        ("UMASK", arguments.umask.clone()),
        ("UID_MIN", text(arguments.uid_min)),
        ("UID_MAX", text(arguments.uid_max)),
    ];
    with_definitions(command, &definitions)
}
