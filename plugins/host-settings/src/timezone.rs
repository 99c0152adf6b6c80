//! `timezone`.

use playbox_sdk::files::{self, Change, Entry, Link, Plan, Query, TextFile, Wanted, Writing};
use playbox_sdk::process::Command;
use playbox_sdk::{Map, Result, Task, fail, json};

use crate::arguments::{Timezone, TimezoneHwclock as Clock};
use crate::{SYSTEMD, exists, text};

const LOCAL_TIME: &str = "/etc/localtime";
const DEBIAN_FILE: &str = "/etc/timezone";
const RED_HAT_FILE: &str = "/etc/sysconfig/clock";

pub fn timezone(task: &mut Task, arguments: Timezone) -> Result {
    let name = arguments.name.as_deref().unwrap_or("UTC");
    if name.split('/').any(|part| matches!(part, "" | "." | "..")) {
        fail!(parameter: "name", "given timezone \"{name}\" is not available");
    }
    let zone_path = format!("/usr/share/zoneinfo/{name}");
    let whole = |path: &str| Query::new(path).follow(true).content();
    let [systemd, zone, link, debian, red_hat, adjustment] = files::inspect([
        Query::new(SYSTEMD),
        whole(&zone_path),
        Query::new(LOCAL_TIME).content(),
        whole(DEBIAN_FILE),
        whole(RED_HAT_FILE),
        whole("/etc/adjtime"),
    ]);
    let (systemd, link) = (exists(&systemd), link?);
    // A container often runs systemd without the D-Bus that timedatectl needs.
    let is_managed = || systemd && Command::observing("timedatectl").output().is_ok_and(|output| output.succeeded());
    let [mut before, mut after] = [Map::new(), Map::new()];

    if arguments.name.is_some() {
        let Some(rules) = zone?.and_then(|entry| entry.content).filter(|rules| rules.starts_with(b"TZif")) else {
            fail!(parameter: "name", "given timezone \"{name}\" is not available");
        };
        let is_copy = !systemd && link.as_ref().is_some_and(|entry| entry.content.as_ref() == Some(&rules));
        let current = if is_copy { name } else { linked_zone(link.as_ref()) };
        before.insert("name".to_owned(), current.into());
        after.insert("name".to_owned(), name.into());
        if current != name && is_managed() {
            task.run(&Command::changing("timedatectl").operands(["set-timezone", name]))?;
        } else if current != name || !systemd {
            let mut plan = Plan::new(task);
            if current != name {
                plan.push(Change::Symlink(Link { path: LOCAL_TIME.to_owned(), target: zone_path }));
            }
            let records = [TextFile::from_entry(DEBIAN_FILE, debian?)?, TextFile::from_entry(RED_HAT_FILE, red_hat?)?];
            record(task, &mut plan, records, name)?;
            plan.apply(task)?;
        }
    }

    if let Some(clock) = arguments.hwclock {
        let current = if text(adjustment)?.lines().nth(2) == Some("LOCAL") { Clock::Local } else { Clock::Utc };
        before.insert("hwclock".to_owned(), current.as_str().into());
        after.insert("hwclock".to_owned(), clock.as_str().into());
        if current != clock {
            let (answer, flag) = if clock == Clock::Local { ("yes", "--localtime") } else { ("no", "--utc") };
            task.run(&match is_managed() {
                true => Command::changing("timedatectl").arguments(["set-local-rtc", answer]),
                false => Command::changing("hwclock").arguments(["--systohc", flag]),
            })?;
        }
    }
    if task.changed {
        let settings: Vec<_> = after.iter().map(|(key, value)| format!("{key} to {value}")).collect();
        task.set("msg", format!("Set {}", settings.join(" and ")));
    }
    task.set("diff", json!({"before": before, "after": after}));
    task.diff_state(before, after);
    Ok(())
}

/// Zones link to each other, so only the first link tells which name was chosen.
fn linked_zone(link: Option<&Entry>) -> &str {
    let Some(link) = link else { return "UTC" };
    link.link_target.as_deref().and_then(|target| target.split_once("zoneinfo/")).map_or("n/a", |(_, name)| name)
}

/// Updates the files from which a distribution's own tools would put the old zone back.
fn record(task: &mut Task, plan: &mut Plan, [debian, red_hat]: [TextFile; 2], name: &str) -> Result {
    let writing = Writing::new(Wanted::default(), false, None)?;
    if debian.exists() && debian.content.trim_ascii() != name.as_bytes() {
        debian.plan(task, plan, format!("{name}\n").into(), &writing)?;
    }
    let mut lines = red_hat.lines();
    // SUSE has the same file, with another variable.
    let key = if lines.variable("TIMEZONE").is_some() { "TIMEZONE" } else { "ZONE" };
    if red_hat.exists() && lines.variable(key).as_deref() != Some(name) {
        lines.set_variable(key, &format!("\"{name}\""));
        red_hat.plan(task, plan, lines.to_bytes(), &writing)?;
    }
    Ok(())
}
