//! `service_facts`: every service that any of the machine's managers knows.

use playbox_sdk::process::{self, Command};
use playbox_sdk::{Map, Result, Task};

use crate::arguments::ServiceFacts as Arguments;

#[derive(Default)]
struct Services(Map);

impl Services {
    fn add(&mut self, name: &str, source: &str, state: &str, status: Option<&str>) {
        let fields = [("name", Some(name)), ("state", Some(state)), ("status", status), ("source", Some(source))];
        let service: Map =
            fields.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?.into()))).collect();
        self.0.insert(name.to_owned(), service.into());
    }
}

pub fn service_facts(task: &mut Task, _: Arguments) -> Result {
    let mut services = Services::default();
    let [systemctl, service, chkconfig, rc_status] = process::find(["systemctl", "service", "chkconfig", "rc-status"]);
    match (rc_status, service, chkconfig) {
        (Some(_), ..) => openrc(&mut services),
        (None, Some(_), None) => debian_scripts(&mut services),
        (None, Some(_), Some(_)) => red_hat_scripts(&mut services),
        (None, None, _) => {}
    }
    if systemctl.is_some() {
        systemd(&mut services);
    }
    if services.0.is_empty() {
        task.skip("Failed to find any services. This can be due to privileges or some other configuration issue.");
    } else {
        task.fact("services", services.0);
    }
    Ok(())
}

/// What each command printed. A manager that is installed but not running prints nothing, and has no services.
fn ask<const COUNT: usize>(commands: [&[&str]; COUNT]) -> [String; COUNT] {
    let command = |words: &[&str]| Command::observing(words[0]).arguments(words[1..].iter().copied()).untranslated();
    let mut outputs = process::run(&commands.map(command)).into_iter();
    std::array::from_fn(|_| {
        outputs.next().and_then(|output| Some(output.ok()?.stdout_text().into_owned())).unwrap_or_default()
    })
}

fn rows(text: &str) -> impl Iterator<Item = Vec<&str>> {
    text.lines().map(|line| line.split_whitespace().collect())
}

fn running_or_stopped(running: bool) -> &'static str {
    if running { "running" } else { "stopped" }
}

fn systemd(services: &mut Services) {
    let list = |verb| ["systemctl", verb, "--type=service", "--all", "--plain", "--no-legend", "--no-pager"];
    let [units, unit_files] = ask([&list("list-units"), &list("list-unit-files")]);
    if units.is_empty() {
        return;
    }
    let files: Vec<(&str, &str)> = rows(&unit_files).filter_map(|row| Some((*row.first()?, *row.get(1)?))).collect();
    for row in rows(&units) {
        let [name, load, active, sub, ..] = row[..] else { continue };
        let trouble = [load, active].into_iter().find(|state| matches!(*state, "not-found" | "masked" | "failed"));
        let status = trouble.or(files.iter().find(|file| file.0 == name).map(|file| file.1)).unwrap_or(active);
        services.add(name, "systemd", running_or_stopped(sub == "running"), Some(status));
    }

    // A unit that is not loaded has the state that systemd gives once asked. A template has none.
    let unloaded = files.into_iter().filter(|(name, _)| !services.0.contains_key(*name));
    let (templates, others): (Vec<_>, Vec<_>) = unloaded.partition(|(name, _)| name.contains("@."));
    let show =
        ["systemctl", "show", "--property=ActiveState", "--"].into_iter().chain(others.iter().map(|file| file.0));
    let [shown] = ask([&show.collect::<Vec<_>>()]);
    let mut states = shown.lines().filter_map(|line| line.strip_prefix("ActiveState="));
    for (name, status) in others.into_iter().chain(templates) {
        services.add(name, "systemd", states.next().unwrap_or("unknown"), Some(status));
    }
}

fn debian_scripts(services: &mut Services) {
    let [listing] = ask([&["service", "--status-all"]]);
    for row in rows(&listing) {
        if let ["[", sign @ ("+" | "-"), "]", name] = row[..] {
            services.add(name, "sysv", running_or_stopped(sign == "+"), None);
        }
    }
}

fn red_hat_scripts(services: &mut Services) {
    let [listing] = ask([&["chkconfig", "--list"]]);
    let scripts: Vec<_> =
        rows(&listing).filter(|row| row.get(1).is_some_and(|level| level.starts_with("0:"))).collect();
    let commands: Vec<_> =
        scripts.iter().map(|row| Command::observing("service").arguments([row[0], "status"])).collect();
    for (row, output) in scripts.iter().zip(process::run(&commands)) {
        let state = running_or_stopped(output.is_ok_and(|output| output.succeeded()));
        services.add(row[0], "sysv", state, Some(if row.contains(&"3:on") { "enabled" } else { "disabled" }));
    }
}

fn openrc(services: &mut Services) {
    let [states, levels] = ask([&["rc-status", "--nocolor", "--servicelist"], &["rc-update", "show", "--verbose"]]);
    for row in rows(&states) {
        let [name, "[", state, ..] = row[..] else { continue };
        services.add(name, "openrc", state, None);
        let own = rows(&levels).find(|row| row.first() == Some(&name)).unwrap_or_default();
        services.0[name]["runlevels"] = own.get(2..).filter(|levels| !levels.is_empty()).into();
    }
}
