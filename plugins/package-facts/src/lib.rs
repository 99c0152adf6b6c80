//! `package_facts`: what is installed, by each package manager's own account.

mod origins;

use playbox_sdk::process::{self, Command};
use playbox_sdk::{Failure, Map, Result, Task, Value, fail};

use crate::arguments::{PackageFacts, PackageFactsStrategy as Strategy};

playbox_sdk::modules! { package_facts => package_facts }

struct Manager {
    /// Its own name, and then the others that it goes by.
    names: &'static [&'static str],
    query: &'static [&'static str],
    /// What lies between two packages in the answer.
    separator: &'static str,
    parse: fn(&str) -> Option<Map>,
}

const MANAGERS: [Manager; 4] = [
    Manager {
        names: &["apt"],
        query: &[
            "dpkg-query",
            "-W",
            "-f",
            "${db:Status-Status}\t${Package}\t${Version}\t${Architecture}\t${Section}\n",
        ],
        separator: "\n",
        parse: debian,
    },
    Manager {
        names: &["rpm", "dnf", "dnf5", "yum", "zypper"],
        query: &[
            "rpm",
            "-qa",
            "--nodigest",
            "--nosignature",
            "--qf",
            "%{NAME}\t%{VERSION}\t%{RELEASE}\t%{EPOCH}\t%{ARCH}\n",
        ],
        separator: "\n",
        parse: red_hat,
    },
    Manager { names: &["apk"], query: &["apk", "info", "-v"], separator: "\n", parse: alpine },
    Manager { names: &["pacman"], query: &["pacman", "-Qi"], separator: "\n\n", parse: arch },
];

fn package_facts(task: &mut Task, arguments: PackageFacts) -> Result {
    let mut chosen: Vec<usize> = Vec::new();
    for name in arguments.manager.iter().map(|name| name.trim().to_lowercase()) {
        let is_meant = |index: &usize| name == "auto" || MANAGERS[*index].names.contains(&name.as_str());
        let mut meant: Vec<usize> = (0..MANAGERS.len()).filter(is_meant).collect();
        if meant.is_empty() {
            fail!(parameter: "manager", "Unsupported package managers requested: {name}");
        }

        meant.retain(|index| !chosen.contains(index));
        chosen.extend(meant);
    }
    let programs = process::find(MANAGERS.map(|manager| manager.query[0]));
    let mut packages = Map::new();
    for manager in chosen.into_iter().filter(|index| programs[*index].is_some()).map(|index| &MANAGERS[index]) {
        let query = Command::observing(manager.query[0]).arguments(manager.query[1..].iter().copied()).untranslated();
        // A manager that is there but broken must not hide the one that the host uses.
        let warn = |failure: Failure| {
            task.warn(format!("Failed to retrieve packages with {}: {}", manager.names[0], failure.message))
        };
        let Ok(listing) = query.text().map_err(warn) else { continue };
        let mut found: Vec<Map> = listing.split(manager.separator).filter_map(manager.parse).collect();
        if manager.names[0] == "apt" {
            origins::add(&mut found);
        }
        for mut package in found {
            let Some(name) = package.get("name").and_then(Value::as_str).map(str::to_owned) else { continue };
            package.insert("source".to_owned(), manager.names[0].into());
            if let Value::Array(versions) = packages.entry(name).or_insert(Value::Array(Vec::new())) {
                versions.push(package.into());
            }
        }
        if arguments.strategy == Strategy::First && !packages.is_empty() {
            break;
        }
    }
    if packages.is_empty() {
        fail!("Could not detect a supported package manager from the following list: {}", arguments.manager.join(", "));
    }
    task.fact("packages", packages);
    Ok(())
}

fn record<'a>(keys: &[&str], values: impl IntoIterator<Item = &'a str>) -> Option<Map> {
    let record: Map = keys.iter().zip(values).map(|(key, value)| ((*key).to_owned(), value.into())).collect();
    (record.len() == keys.len()).then_some(record)
}

fn debian(line: &str) -> Option<Map> {
    let (_, fields) =
        line.split_once('\t').filter(|(status, _)| !matches!(*status, "not-installed" | "config-files"))?;
    record(&["name", "version", "arch", "category"], fields.split('\t'))
}

fn red_hat(line: &str) -> Option<Map> {
    let mut package = record(&["name", "version", "release", "epoch", "arch"], line.split('\t'))?;
    package["epoch"] = package["epoch"].as_str().and_then(|epoch| epoch.parse::<u64>().ok()).into();
    if package["arch"] == "(none)" {
        package["arch"] = Value::Null;
    }
    Some(package)
}

fn alpine(line: &str) -> Option<Map> {
    record(&["release", "version", "name"], line.rsplitn(3, '-'))
}

fn arch(paragraph: &str) -> Option<Map> {
    let field = |key: &str| {
        paragraph.lines().find_map(|line| Some(line.strip_prefix(key)?.trim_start().strip_prefix(':')?.trim()))
    };
    let mut package =
        record(&["name", "version", "arch"], [field("Name")?, field("Version")?, field("Architecture")?])?;
    let provided = field("Provides").filter(|names| *names != "None");
    let names =
        provided.map(|names| names.split_whitespace().filter_map(|name| name.split('=').next()).collect::<Vec<_>>());
    package.insert("provides".to_owned(), names.into());
    Some(package)
}
