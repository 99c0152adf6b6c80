//! `mount_facts`.

use std::collections::BTreeSet;

use playbox_sdk::files::{self, Query, Usage};
use playbox_sdk::pattern::Pattern;
use playbox_sdk::process::{self, Command, Output};
use playbox_sdk::types::ErrorKind;
use playbox_sdk::{Map, Result, Task, Value, fail, json, path};

use crate::arguments::{MountFacts as Arguments, MountFactsOnTimeout as OnTimeout};
use crate::sources::{self, Mount};

pub fn mount_facts(task: &mut Task, arguments: Arguments) -> Result {
    if let Some(seconds) = arguments.timeout.filter(|seconds| *seconds <= 0.0) {
        fail!(parameter: "timeout", "argument 'timeout' must be a positive number or null, not {seconds:?}");
    }
    let mut mounts = sources::read(task, &arguments)?;
    keep_matching(&mut mounts, "devices", arguments.devices.as_deref(), |mount| &mount.device)?;
    keep_matching(&mut mounts, "fstypes", arguments.fstypes.as_deref(), |mount| &mount.kind)?;
    if arguments.include_aggregate_mounts.is_none() {
        warn_of_repeats(task, &mounts);
    }

    let (usages, uuids) = (measure(task, &arguments, &mounts)?, uuids(&mounts, &arguments));
    let (mut points, mut all) = (Map::new(), Vec::new());
    for ((mount, usage), uuid) in mounts.iter().zip(usages).zip(uuids) {
        let description = describe(mount, usage, uuid);
        points.entry(&mount.path).or_insert_with(|| description.clone());
        all.extend((arguments.include_aggregate_mounts == Some(true)).then_some(description));
    }
    task.fact("mount_points", points);
    task.fact("aggregate_mounts", all);
    Ok(())
}

fn keep_matching(
    mounts: &mut Vec<Mount>,
    parameter: &'static str,
    wildcards: Option<&[String]>,
    field: fn(&Mount) -> &String,
) -> Result {
    if let Some(wildcards @ [_, ..]) = wildcards {
        let texts: Vec<String> = mounts.iter().map(field).cloned().collect();
        let mut matches = Pattern::wildcards(parameter, wildcards.iter().cloned()).matching(&texts)?.into_iter();
        mounts.retain(|_| matches.next() == Some(true));
    }
    Ok(())
}

fn warn_of_repeats(task: &mut Task, mounts: &[Mount]) {
    let mut seen = BTreeSet::new();
    let repeats = mounts.iter().filter(|mount| !seen.insert((&mount.source, &mount.path)));
    let repeats: Vec<String> = repeats.map(|mount| format!("{} in {}", mount.path, mount.source)).collect();
    if !repeats.is_empty() {
        let advice = "Set `include_aggregate_mounts` to true for the rest, or to false to say that they do not matter";
        task.warn(format!(
            "`mount_points` has only the first of the repeat mounts at {}. {advice}.",
            repeats.join(", ")
        ));
    }
}

fn limited(arguments: &Arguments, command: Command) -> Command {
    Command { timeout: arguments.timeout.map(|seconds| (seconds * 1000.0).ceil() as u64), ..command }
}

/// Runs commands, each with its name for messages. One that runs out of time has no output, if that is allowed.
pub fn run_in_time(
    task: &mut Task,
    arguments: &Arguments,
    named: Vec<(String, Command)>,
) -> Result<Vec<Option<Output>>> {
    let (names, commands): (Vec<_>, Vec<_>) =
        named.into_iter().map(|(name, command)| (name, limited(arguments, command))).unzip();
    let judge = |(name, output): (&String, std::result::Result<Output, playbox_sdk::types::Error>)| match output {
        Err(error) if error.kind == ErrorKind::TimedOut => {
            let message = format!("{name} timed out after {:?} seconds", arguments.timeout.unwrap_or_default());
            match arguments.on_timeout {
                OnTimeout::Error => fail!("{message}"),
                OnTimeout::Warn => task.warn(message),
                OnTimeout::Ignore => {}
            }
            Ok(None)
        }
        output => Ok(Some(output?)),
    };
    names.iter().zip(process::run(&commands)).map(judge).collect()
}

fn measure(task: &mut Task, arguments: &Arguments, mounts: &[Mount]) -> Result<Vec<Option<Usage>>> {
    let paths: Vec<String> = mounts.iter().map(|mount| mount.path.clone()).collect();
    if arguments.timeout.is_none() {
        let usages = files::measure(&paths);
        let stalls =
            usages.iter().filter_map(|usage| usage.as_ref().err()).filter(|error| error.kind == ErrorKind::TimedOut);
        stalls.for_each(|error| task.warn(&error.message));
        return Ok(usages.into_iter().map(|usage| usage.ok()).collect());
    }
    // Only a program can be given a time limit of the task's choosing.
    let stat = |path: &String| {
        let command = Command::observing("stat").arguments(["-f", "-c", "%s %S %b %f %a %c %d"]).operands([path]);
        (format!("Measuring {path}"), command)
    };
    let usage = |output: Option<Output>| {
        let numbers: Vec<u64> = output?.stdout_text().split_whitespace().map_while(|word| word.parse().ok()).collect();
        let [block_size, fragment_size, blocks, blocks_free, blocks_available, inodes, inodes_free] = numbers[..]
        else {
            return None;
        };
        let inodes_available = inodes_free;
        Some(Usage {
            block_size,
            fragment_size,
            blocks,
            blocks_free,
            blocks_available,
            inodes,
            inodes_free,
            inodes_available,
        })
    };
    Ok(run_in_time(task, arguments, paths.iter().map(stat).collect())?.into_iter().map(usage).collect())
}

/// Each mount's UUID, by udev's links, or where those are missing, by `lsblk`.
fn uuids(mounts: &[Mount], arguments: &Arguments) -> Vec<Option<String>> {
    let devices: BTreeSet<&String> =
        mounts.iter().map(|mount| &mount.device).filter(|name| name.starts_with("/dev/")).collect();
    let mut known = Map::new();
    if !devices.is_empty() {
        let links = files::glob("/dev/disk/by-uuid/*").unwrap_or_default();
        let queries: Vec<_> =
            links.iter().chain(devices.iter().copied()).map(|path| Query::new(path).follow(true)).collect();
        let targets: Vec<_> = files::inspect_all(&queries).into_iter().map(|answer| Some(answer.ok()??.path)).collect();
        let (linked, real) = targets.split_at(links.len());
        for (device, real) in devices.iter().zip(real).filter(|(_, real)| real.is_some()) {
            let uuid = match linked.iter().position(|target| target == real) {
                Some(index) => Some(path::name(&links[index]).to_owned()),
                None => ask_lsblk(device, arguments),
            };
            known.insert((*device).clone(), uuid.into());
        }
    }
    let uuid = |device: &str| device.strip_prefix("UUID=").or_else(|| known.get(device)?.as_str()).map(str::to_owned);
    mounts.iter().map(|mount| uuid(&mount.device)).collect()
}

fn ask_lsblk(device: &str, arguments: &Arguments) -> Option<String> {
    let command =
        Command::observing("lsblk").arguments(["--nodeps", "--noheadings", "--output", "UUID"]).operands([device]);
    Some(limited(arguments, command).text().ok()?.trim().to_owned()).filter(|uuid| !uuid.is_empty())
}

fn describe(mount: &Mount, usage: Option<Usage>, uuid: Option<String>) -> Value {
    let mut description = json!({
        "device": mount.device,
        "mount": mount.path,
        "fstype": mount.kind,
        "options": mount.options,
        "uuid": uuid,
        "ansible_context": {"source": mount.source, "source_data": mount.line},
    });
    for (key, number) in ["dump", "passno"].into_iter().zip(&mount.numbers) {
        description[key] = (*number).into();
    }
    for (key, number) in usage.iter().flat_map(Usage::facts) {
        description[key] = number.into();
    }
    description
}
