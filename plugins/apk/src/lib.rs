//! `apk`: packages on Alpine.

use playbox_sdk::process::{self, Command};
use playbox_sdk::{Result, Task, fail, files, spelling};

use crate::arguments::{Apk as Arguments, ApkState as State};

playbox_sdk::modules! { apk => apk }

fn apk(task: &mut Task, arguments: Arguments) -> Result {
    let names: Vec<&str> =
        arguments.name.iter().flatten().map(|name| name.trim()).filter(|name| !name.is_empty()).collect();
    if arguments.update_cache {
        let update = start(&arguments, Command::changing("apk")).argument("update");
        if names.is_empty() && !arguments.upgrade {
            task.set("msg", "updated repository indexes");
            return task.run(&update).map(drop);
        }
        task.unless_check(|task| task.require(&update))?;
    }
    if arguments.upgrade {
        transact(task, &arguments, |apk| apk.argument("upgrade").flag("--available", arguments.available))?;
        task.set("msg", if task.changed { "upgraded packages" } else { "packages already upgraded" });
        return Ok(());
    }

    let removes = matches!(arguments.state, State::Absent | State::Removed);
    let mut wrong = Vec::new();
    let world = files::read(&arguments.world)?.unwrap_or_default();
    let world = spelling::text(&world);
    let query = |name: &&str| Command::observing("apk").arguments(["info", "--installed"]).operands([*name]);
    for (name, answer) in names.iter().zip(process::run(&names.iter().map(query).collect::<Vec<_>>())) {
        // One that is only there as a dependency would leave along with what needs it.
        let is_asked_for = world.split_whitespace().any(|entry| entry == *name || unversioned(entry) == *name);
        let answer = answer?;
        // Apk also answers with a package that only provides the name, which is not the one to remove.
        let is_own = is_asked_for || answer.stdout_text().lines().any(|found| found == unversioned(name));
        if if removes { answer.succeeded() && is_own } else { !answer.succeeded() || !is_asked_for } {
            wrong.push(*name);
        }
    }
    if arguments.state == State::Latest && !names.is_empty() {
        transact(task, &arguments, |apk| apk.arguments(["add", "--upgrade"]).operands(names.iter().copied()))?;
    } else if !wrong.is_empty() {
        let action: &[&str] = if removes { &["del", "--purge"] } else { &["add"] };
        transact(task, &arguments, |apk| apk.arguments(action.iter().copied()).operands(wrong.iter().copied()))?;
    }
    // Apk succeeds, and removes nothing, when another package needs this one.
    if removes && !wrong.is_empty() && !task.changed {
        fail!("failed to remove {} package(s): other packages need them", wrong.join(" "));
    }
    task.changed |= !wrong.is_empty() && !wrong.iter().all(|name| name.ends_with(".apk"));
    let deed = if removes { "removed" } else { "installed" };
    let done = format!("{deed} {} package(s)", if wrong.is_empty() { &names } else { &wrong }.join(" "));
    task.set("msg", if task.changed { done } else { format!("package(s) already {deed}") });
    Ok(())
}

fn unversioned(entry: &str) -> &str {
    entry.split(['=', '<', '>', '~', '@']).next().unwrap_or(entry)
}

fn start(arguments: &Arguments, apk: Command) -> Command {
    let repositories = arguments.repository.as_deref().unwrap_or_default();
    let apk = apk.untranslated().flag("--no-cache", arguments.no_cache);
    let apk = apk.option("--repositories-file", (!repositories.is_empty()).then_some("/dev/null"));
    repositories.iter().fold(apk, |apk, repository| apk.option("--repository", Some(repository)))
}

/// Runs a transaction, or in check mode simulates it, and reports the packages that it touches.
fn transact(task: &mut Task, arguments: &Arguments, finish: impl FnOnce(Command) -> Command) -> Result {
    let apk = task.dry_run(Command::changing("apk"), "--simulate");
    let output = task.require(&finish(start(arguments, apk)))?;
    let stdout = output.stdout_text();
    // As in `(1/2) Installing nginx (1.26.2-r0)`.
    let steps = stdout.lines().filter_map(|line| Some(line.strip_prefix('(')?.split_once(") ")?.1));
    let packages: Vec<&str> = steps.filter_map(|step| step.split(' ').nth(1)).collect();
    task.changed |= !packages.is_empty();
    task.set("packages", packages);
    task.set("stderr", output.stderr_text());
    task.set("stdout", stdout);
    Ok(())
}
