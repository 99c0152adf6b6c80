//! `dnf`: packages on Red Hat's systems and their kin.

mod installed;
mod list;
mod program;
mod version;

use playbox_sdk::process::{self, Command};
use playbox_sdk::{Result, Task, fail};

use crate::arguments::{Dnf as Arguments, DnfState as State};
use crate::installed::{Item, Standing};
use crate::program::Dnf;

playbox_sdk::modules! { dnf => dnf }

enum Step<'a> {
    Install(Vec<&'a str>),
    /// With no names, of everything.
    Upgrade(Vec<&'a str>),
    Remove(Vec<&'a str>),
    Autoremove,
}

fn dnf(task: &mut Task, mut arguments: Arguments) -> Result {
    // As in Ansible, these count as left out when they are empty.
    for text in [
        &mut arguments.list,
        &mut arguments.conf_file,
        &mut arguments.releasever,
        &mut arguments.disable_excludes,
        &mut arguments.download_dir,
    ] {
        text.take_if(|text| text.is_empty());
    }
    if arguments.installroot.is_empty() {
        fail!(parameter: "installroot", "`installroot` cannot be empty");
    }
    let names: Vec<&str> = program::words(&arguments.name).collect();
    names.iter().try_for_each(|name| validate(name))?;
    let state = arguments.state.unwrap_or(if arguments.autoremove { State::Absent } else { State::Present });
    task.set("rc", 0);
    task.set("msg", "");
    task.set("results", Vec::<String>::new());
    if arguments.update_cache {
        task.unless_check(|task| Dnf::find(&arguments)?.refresh(task))?;
    }
    if let Some(subject) = &arguments.list {
        let results = list::list(task, &Dnf::find(&arguments)?, subject)?;
        task.set("results", results);
        return Ok(());
    }

    let is_everything = state == State::Latest && names == ["*"];
    let mut items = if is_everything || names.is_empty() { Vec::new() } else { installed::survey(&arguments, &names)? };
    settle_providers(task, &arguments, &mut items)?;
    let mut steps = if is_everything { vec![Step::Upgrade(Vec::new())] } else { plan(&arguments, state, &items) };
    steps.extend((arguments.autoremove && matches!(state, State::Absent | State::Removed)).then_some(Step::Autoremove));
    let mut results = Vec::new();
    if !steps.is_empty() {
        let dnf = Dnf::find(&arguments)?;
        let keeps = items.iter().any(|item| item.standing == Standing::Unknown) && state != State::Latest;
        for step in steps {
            results.extend(dnf.transact(task, command(&dnf, step, keeps && arguments.best.is_none()))?);
        }
    }
    match (task.changed, task.check) {
        (false, _) if names.is_empty() && arguments.update_cache => task.set("msg", "Cache updated"),
        (false, _) => task.set("msg", "Nothing to do"),
        (true, true) => task.set("msg", "Check mode: No changes made, but would have if not in check mode"),
        (true, false) => {}
    }
    if !results.is_empty() {
        task.diff_prepared(results.join("\n") + "\n");
    }
    let notes = items.iter().filter_map(|item| note(&arguments, state, item, &results));
    task.set("results", notes.chain(results.iter().cloned()).collect::<Vec<_>>());
    Ok(())
}

/// What Ansible says of a name, ahead of the packages that come and go.
fn note(arguments: &Arguments, state: State, item: &Item, results: &[String]) -> Option<String> {
    let name = &item.to_install;
    match (state, item.standing) {
        (State::Absent | State::Removed, Standing::Missing) => Some(format!("No match for argument: {name}")),
        (State::Absent | State::Removed, Standing::Unknown) if results.is_empty() && !name.starts_with('@') => {
            Some(format!("No match for argument: {name}"))
        }
        (State::Absent | State::Removed, _) => None,
        (State::Latest, Standing::Missing) if arguments.update_only && !item.is_file => {
            Some(format!("Packages providing {name} not installed due to update_only specified"))
        }
        _ => item.is_file.then(|| format!("Installed {name}")),
    }
}

fn validate(name: &str) -> Result {
    if name.contains(' ') && !name.contains(['@', '<', '>', '=', '/', '(']) {
        fail!(parameter: "name", "It appears that a space separated string of packages was passed in as an argument: give a list");
    }
    process::refuse_option("name", name)
}

/// `curl-minimal` provides `curl`, and is not what a task means by it, as there is a package of that name.
fn settle_providers(task: &mut Task, arguments: &Arguments, items: &mut [Item]) -> Result {
    let mut provided: Vec<&mut Item> = items.iter_mut().filter(|item| item.standing == Standing::Provided).collect();
    if provided.is_empty() {
        return Ok(());
    }
    let names: Vec<&str> = provided.iter().map(|item| item.to_install.as_str()).collect();
    let packages = Dnf::find(arguments)?.known_packages(task, &names)?;
    for item in &mut provided {
        item.standing = if packages.contains(&item.to_install) { Standing::Missing } else { Standing::Installed };
    }
    Ok(())
}

fn plan<'a>(arguments: &Arguments, state: State, items: &'a [Item]) -> Vec<Step<'a>> {
    let (mut install, mut upgrade, mut remove) = (Vec::new(), Vec::new(), Vec::new());
    for item in items {
        let name = item.to_install.as_str();
        let installed_as = item.installed_as.iter().map(String::as_str);
        match (state, item.standing) {
            (State::Absent | State::Removed, Standing::Installed | Standing::Unknown) => remove.extend(installed_as),
            (State::Absent | State::Removed, _) => {}
            (_, Standing::Superseded) => install.extend(arguments.allow_downgrade.then_some(name)),
            (State::Latest, Standing::Installed) => upgrade.extend(installed_as.filter(|_| !item.is_file)),
            (State::Latest, Standing::Missing) if arguments.update_only => upgrade.extend(item.is_file.then_some(name)),
            (State::Latest, Standing::Unknown) => {
                install.extend((!arguments.update_only).then_some(name));
                upgrade.push(name);
            }
            (_, Standing::Installed | Standing::Provided) => {}
            (_, Standing::Missing | Standing::Unknown) => install.push(name),
        }
    }
    let step = |names: Vec<&'a str>, step: fn(Vec<&'a str>) -> Step<'a>| (!names.is_empty()).then(|| step(names));
    [step(install, Step::Install), step(upgrade, Step::Upgrade), step(remove, Step::Remove)]
        .into_iter()
        .flatten()
        .collect()
}

/// With `best`, installing what is already there upgrades it, which `keeps` prevents.
fn command(dnf: &Dnf, step: Step, keeps: bool) -> Command {
    match step {
        Step::Install(names) => dnf.bringing("install", &names).flag("--setopt=best=0", keeps),
        Step::Upgrade(names) => dnf.bringing("upgrade", &names),
        Step::Remove(names) => dnf.start.clone().argument("remove").arguments(names),
        Step::Autoremove => dnf.start.clone().argument("autoremove"),
    }
}
