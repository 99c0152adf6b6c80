//! `pip`: Python packages.

mod names;
mod program;

use playbox_sdk::process::{self, Command};
use playbox_sdk::types::Effect;
use playbox_sdk::{Result, Task, fail, http};

use crate::arguments::{Pip as Arguments, PipState as State};

playbox_sdk::modules! { pip => pip }

fn pip(task: &mut Task, arguments: Arguments) -> Result {
    let names = names::requirements(arguments.name.as_deref().unwrap_or_default(), arguments.version.as_deref())?;
    let extra = process::split("extra_args", arguments.extra_args.as_deref().unwrap_or_default())?;
    if arguments.state == State::Latest && arguments.version.as_ref().is_some_and(|version| !version.is_empty()) {
        fail!(parameter: "version", "version is incompatible with state=latest");
    }
    for password in names.iter().chain(&extra).filter_map(|word| http::split_login(word).1?.password) {
        task.mask(password);
    }
    task.set("name", arguments.name.clone());
    task.set("version", arguments.version.clone());
    task.set("requirements", arguments.requirements.clone());
    task.set("virtualenv", program::environment(&arguments));
    task.set("state", arguments.state.as_str());

    let Some(pip) = program::find(task, &arguments)? else { return Ok(()) };
    if names.is_empty() && arguments.requirements.is_none() {
        task.warn("No valid name or requirements file found.");
        return Ok(());
    }
    let is_plain =
        arguments.requirements.is_none() && !arguments.editable && names.iter().all(|name| names::is_plain(name));
    let command = command(&pip, &arguments, &names, &extra);
    task.set("cmd", command.arguments.clone());
    // Pip installs a checkout anew each time, and says nothing when it is told to be quiet.
    let is_quiet = extra.iter().any(|word| word == "--quiet" || word.starts_with("-q"));
    let compares = is_quiet
        || arguments.requirements.is_some()
        || names.iter().any(|name| name.contains("+") && name.contains("://"));
    task.change_or_predict(
        |task| apply(task, &pip, command.clone(), compares && arguments.state != State::Forcereinstall),
        |task| {
            task.set("stdout", "");
            task.set("stderr", "");
            Ok(!is_plain || !extra.is_empty() || predict(&pip, command.clone(), arguments.state, &names)?)
        },
    )
    .map(drop)
}

fn command(pip: &Command, arguments: &Arguments, names: &[String], extra: &[String]) -> Command {
    let action: &[&str] = match arguments.state {
        State::Present => &["install"],
        State::Latest => &["install", "-U"],
        State::Forcereinstall => &["install", "-U", "--force-reinstall"],
        State::Absent => &["uninstall", "-y"],
    };
    // Roles also ask for editable mode with a bare `-e` here.
    let is_flag = |word: &&String| *word == "-e";
    let editable = (arguments.editable || extra.last().filter(is_flag).is_some()) && arguments.state != State::Absent;
    let extra = &extra[..extra.len() - usize::from(extra.last().filter(is_flag).is_some())];
    let command =
        pip.clone().arguments(action.iter().copied()).arguments(extra).option("-r", arguments.requirements.as_ref());
    names.iter().fold(command, |command, name| command.flag("-e", editable).argument(name))
}

/// Says whether any package changed.
fn apply(task: &mut Task, pip: &Command, command: Command, compares: bool) -> Result<bool> {
    let freeze = compares.then(|| pip.clone().arguments(["freeze", "--all"]));
    let command = Command { effect: Effect::Changes, ..command };
    let commands: Vec<_> = freeze.clone().into_iter().chain([command]).chain(freeze).collect();
    let outputs = process::run(&commands).into_iter().collect::<std::result::Result<Vec<_>, _>>()?;
    let output = &outputs[usize::from(compares)];
    let (stdout, stderr) = (output.stdout_text(), output.stderr_text());
    if !output.succeeded() {
        fail!("stdout: {stdout}\n:stderr: {stderr}");
    }
    let differs = match outputs.as_slice() {
        [before, _, after] => before.stdout != after.stdout,
        _ => stdout.contains("Successfully installed") || stdout.contains("Successfully uninstalled"),
    };
    task.set("stdout", stdout);
    task.set("stderr", stderr);
    Ok(differs)
}

fn predict(pip: &Command, command: Command, state: State, names: &[String]) -> Result<bool> {
    if state == State::Forcereinstall {
        return Ok(true);
    }
    if state != State::Absent {
        // With no index, pip only succeeds if what is installed will do.
        let trial = command.argument("--dry-run").flag("--no-index", state == State::Present).output()?;
        let is_refused =
            ["no such option", "externally-managed"].iter().any(|words| trial.stderr_text().contains(words));
        if !is_refused {
            return Ok(!trial.succeeded() || trial.stdout_text().contains("Would install"));
        }
    }
    let listing = pip.clone().arguments(["list", "--format=freeze"]).text()?;
    let installed: Vec<_> = listing.lines().map(names::split).collect();
    let would_change = |requirement: &String| {
        let (name, wanted) = names::split(requirement);
        let version = installed.iter().find(|(known, _)| *known == name).map(|(_, version)| *version);
        match state {
            State::Absent => version.is_some(),
            State::Present => version.is_none_or(|version| !wanted.is_empty() && wanted != version),
            State::Latest | State::Forcereinstall => true,
        }
    };
    Ok(names.iter().any(would_change))
}
