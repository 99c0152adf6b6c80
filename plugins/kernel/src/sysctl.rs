//! `sysctl`.

use playbox_sdk::files::{self, Query, TextFile, Wanted, Writing};
use playbox_sdk::process::Command;
use playbox_sdk::{Result, Task, fail, spelling};

use crate::arguments::{Sysctl, SysctlState};

pub fn sysctl(task: &mut Task, arguments: Sysctl) -> Result {
    let (name, path) = (arguments.name.trim(), &arguments.sysctl_file);
    if name.is_empty() {
        fail!(parameter: "name", "name cannot be blank");
    }
    if name.contains(['=', '\n']) {
        fail!(parameter: "name", "name cannot hold `=` or a line break");
    }
    let given = arguments.value.as_deref().filter(|_| arguments.state == SysctlState::Present);
    let value = given.map(spell);
    // A space is how a task empties a setting, such as a list of ports.
    if given == Some("") || value.is_some_and(|value| value.contains('\n')) {
        fail!(parameter: "value", "value cannot be blank, or hold a line break");
    }

    let [file, live] =
        files::inspect([TextFile::query(path, &Wanted::default()), Query::new(live_path(name)).content()]);
    let file = TextFile::from_entry(path, file?)?;
    // Some settings can only be written.
    let live = live.ok().flatten().and_then(|entry| entry.content).unwrap_or_default();
    let stale = value.filter(|value| !spelling::text(&live).split_whitespace().eq(value.split_whitespace()));
    let content = edited(&file, name, value);

    let sysctl = || Command::changing("sysctl").untranslated().flag("-e", arguments.ignoreerrors);
    // This comes first, so that a value which the kernel refuses never reaches the file.
    if let Some(value) = stale.filter(|_| arguments.sysctl_set) {
        run(task, &sysctl().argument("-w").operands([format!("{name}={value}")]), &format!("setting {name} failed"))?;
    }
    if content != file.content {
        file.save(task, content, &Writing::new(Wanted::default(), false, None)?)?;
    }
    if arguments.reload && (task.changed || stale.is_some()) {
        run(task, &sysctl().argument("-p").operands([path]), "Failed to reload sysctl")?;
    }
    Ok(())
}

fn spell(value: &str) -> &str {
    match value.to_ascii_lowercase().as_str() {
        "y" | "yes" | "on" | "t" | "true" => "1",
        "n" | "no" | "off" | "f" | "false" => "0",
        _ => value.trim(),
    }
}

/// In a dotted name, a slash stands for a dot, as in `net.ipv4.conf.eth0/1.forwarding`.
fn live_path(name: &str) -> String {
    // In a file, a leading dash says that the setting may fail.
    let name = name.trim_start_matches('-');
    if name.matches(['.', '/']).next() == Some("/") {
        return format!("/proc/sys/{name}");
    }
    name.split('.').fold("/proc/sys".to_owned(), |path, part| format!("{path}/{}", part.replace('/', ".")))
}

fn edited(file: &TextFile, name: &str, value: Option<&str>) -> Vec<u8> {
    let mut lines = file.lines();
    let setting = |(number, line): (usize, &[u8])| {
        let line = spelling::text(line);
        let (key, value) = line.split_once('=')?;
        (key.trim() == name).then(|| (number, value.trim().to_owned()))
    };
    let (numbers, values): (Vec<usize>, Vec<String>) = lines.iter().enumerate().filter_map(setting).unzip();
    match (value, numbers.split_first()) {
        (None, _) => lines.remove(&numbers),
        (Some(value), _) if values.last().is_some_and(|last| last == value) => {}
        (Some(value), None) => lines.push(&spelling::bytes(&format!("{name}={value}"))),
        (Some(value), Some((first, others))) => {
            lines.set(*first, &spelling::bytes(&format!("{name}={value}")));
            lines.remove(others);
        }
    }
    lines.to_bytes()
}

fn run(task: &mut Task, command: &Command, failure: &str) -> Result {
    let Some(output) = task.change(|_| Ok(command.output()?))? else { return Ok(()) };
    let errors = output.stderr_text();
    // Some versions of procps exit with 0 after the kernel has refused a value.
    let refused = |line: &str| line.ends_with(": Invalid argument") || line.ends_with(": Read-only file system");
    if !output.succeeded() || errors.lines().any(refused) {
        fail!("{failure}: {}{errors}", output.stdout_text());
    }
    Ok(())
}
