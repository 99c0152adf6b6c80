//! `modprobe`.

use playbox_sdk::files::{self, Plan, Query, TextFile, Wanted, Writing};
use playbox_sdk::process::{self, Command};
use playbox_sdk::{Result, Task, fail, path, spelling};

use crate::arguments::{Modprobe, ModprobePersistent, ModprobeState};

pub fn modprobe(task: &mut Task, arguments: Modprobe) -> Result {
    let name = arguments.name.as_str();
    if name.is_empty() || name.contains(|character: char| character == '/' || character.is_whitespace()) {
        fail!(parameter: "name", "`{name}` is not the name of a kernel module");
    }
    let parameters = process::split("params", &arguments.params)?;
    task.set("name", name);
    task.set("params", arguments.params.as_str());
    task.set("state", arguments.state.as_str());

    let wanted = arguments.state == ModprobeState::Present;
    if wanted != is_loaded(name)? {
        let command = task.dry_run(Command::changing("modprobe").flag("-r", !wanted), "-n").operands([name]);
        task.require(&command.arguments(parameters.iter().filter(|_| wanted)))?;
        // An alias, or a module with an `install` line, succeeds without ever showing under its name.
        if !task.change_or_predict(|_| Ok(wanted == is_loaded(name)?), |_| Ok(true))? {
            task.warn(format!("modprobe succeeded, but the kernel's list of modules is as before for {name}"));
        }
    }

    if arguments.persistent == ModprobePersistent::Disabled {
        return Ok(());
    }
    let kept = arguments.persistent == ModprobePersistent::Present;
    let spell = |parameter: &String| match parameter.split_once('=') {
        Some((key, value)) if value.contains(' ') => format!("{key}=\"{value}\""),
        _ => parameter.clone(),
    };
    let options = parameters.iter().filter(|_| kept).map(|parameter| format!("options {name} {}", spell(parameter)));
    let mut plan = Plan::new(task);
    persist(task, &mut plan, "/etc/modules-load.d", name, Vec::from_iter(kept.then(|| name.to_owned())))?;
    persist(task, &mut plan, "/etc/modprobe.d", name, options.collect())?;
    plan.apply(task).map(drop)
}

/// The kernel does not tell dashes from underscores.
fn is_same(one: &str, other: &str) -> bool {
    one.replace('-', "_") == other.replace('-', "_")
}

fn is_loaded(name: &str) -> Result<bool> {
    let text = |content: Option<Vec<u8>>| spelling::into_text(content.unwrap_or_default());
    let [loaded, release] =
        files::inspect(["/proc/modules", "/proc/sys/kernel/osrelease"].map(|path| Query::new(path).content()))
            .map(|answer| answer.map(|entry| text(entry.and_then(|entry| entry.content))));
    if loaded?.lines().filter_map(|line| line.split(' ').next()).any(|loaded| is_same(loaded, name)) {
        return Ok(true);
    }
    let built_in = text(files::read(&format!("/lib/modules/{}/modules.builtin", release?.trim()))?);
    Ok(built_in.lines().filter_map(|line| path::name(line).strip_suffix(".ko")).any(|built| is_same(built, name)))
}

/// What a line says of the module: its options, or for a line that loads it, its name.
fn statements(line: &[u8], name: &str) -> Vec<String> {
    let line = spelling::text(line);
    match line.split('#').next().unwrap_or_default().split_whitespace().collect::<Vec<_>>()[..] {
        ["options", module, ref options @ ..] if is_same(module, name) => {
            options.iter().map(|&option| option.to_owned()).collect()
        }
        [module] if is_same(module, name) => vec![name.to_owned()],
        _ => Vec::new(),
    }
}

/// Has the folder's files say of the module just what `wanted` does. Lines that are in the way become comments.
fn persist(task: &mut Task, plan: &mut Plan, folder: &str, name: &str, wanted: Vec<String>) -> Result {
    let own = format!("{folder}/{name}.conf");
    let mut paths = files::glob(&format!("{folder}/*.conf"))?;
    paths.retain(|path| *path != own);
    paths.push(own.clone());
    let queries: Vec<_> = paths.iter().map(|path| TextFile::query(path, &Wanted::default())).collect();
    let mut found = Vec::new();
    for (path, answer) in paths.iter().zip(files::inspect_all(&queries)) {
        // A link to /dev/null hides a package's file of that name, and says nothing.
        match answer? {
            Some(entry) if !entry.is_file() && *path != own => {}
            entry => found.push(TextFile::from_entry(path, entry)?),
        }
    }

    let mut missing: Vec<_> = wanted.iter().flat_map(|line| statements(&spelling::bytes(line), name)).collect();
    let mut said = Vec::new();
    for file in &found {
        said.extend(file.lines().iter().flat_map(|line| statements(line, name)));
    }
    if said.iter().all(|statement| missing.contains(statement)) {
        missing.retain(|statement| !said.contains(statement));
        if missing.is_empty() {
            return Ok(());
        }
    }
    for file in &found {
        let mut lines = file.lines();
        for (number, line) in file.lines().iter().enumerate().filter(|(_, line)| !statements(line, name).is_empty()) {
            lines.set(number, &[b"#", line].concat());
        }
        wanted.iter().filter(|_| file.path == own).for_each(|line| lines.push(&spelling::bytes(line)));
        let content = lines.to_bytes();
        if content != file.content {
            file.plan(task, plan, content, &Writing::new(Wanted::default(), false, None)?)?;
        }
    }
    Ok(())
}
