//! Installs package files.

use playbox_sdk::files::{self, Attributes, Change, Content, Query, Write};
use playbox_sdk::http::{self, Request};
use playbox_sdk::process::Command;
use playbox_sdk::{Result, Task, fail};

use crate::apt_get::AptGet;
use crate::installed::{Installed, Package, parse_records, related_names};
use crate::{Arguments, version};

const LONGEST_SILENCE: u64 = 60_000;

pub fn install(task: &mut Task, apt: &AptGet, arguments: &Arguments, locations: &str) -> Result {
    let paths = match locations.contains("://") {
        true => vec![download(locations)?],
        false => locations.split(',').enumerate().map(|(number, path)| locate(number, path)).collect::<Result<_>>()?,
    };
    let (installed, mut wanted) = (Installed::everything()?, Vec::new());
    for path in paths {
        let fields = ["--field", &path, "Package", "Version", "Architecture"];
        let control = task.require(&Command::observing("dpkg-deb").arguments(fields))?;
        let Some(new) = parse_records(&control.stdout_text()).pop() else {
            fail!(parameter: "deb", "{path} names no package")
        };
        let current =
            installed.find(&format!("{}:{}", new.name, new.architecture)).filter(|package| package.is_installed());
        match current.map(|current| version::compare(&new.version, &current.version)) {
            Some(order) if order.is_eq() => {}
            Some(order) if order.is_lt() && !arguments.force && !arguments.allow_downgrade => {
                fail!(parameter: "deb", "A later version is already installed")
            }
            _ => wanted.push(path),
        }
    }
    if !wanted.is_empty() && !arguments.force {
        refuse_removals(task, apt, &installed, &wanted)?;
    }
    task.set("stdout", "");
    task.set("stderr", "");
    // Ansible gives a file to dpkg, which pays no heed to what it recommends.
    apt.install_files(task, wanted, arguments.install_recommends.or(Some(false)))
}

/// apt makes room for a file by removing whatever is in its way. dpkg only removes what the file replaces.
fn refuse_removals(task: &mut Task, apt: &AptGet, installed: &Installed, paths: &[String]) -> Result {
    let mut removed = apt.displaced("install", paths)?;
    if removed.is_empty() {
        return Ok(());
    }
    let mut field = |name: &str| -> Result<Vec<String>> {
        let mut values = Vec::new();
        for path in paths {
            let output = task.require(&Command::observing("dpkg-deb").arguments(["--field", path, name]))?;
            values.extend(Some(output.stdout_text().trim().replace('\n', " ")).filter(|value| !value.is_empty()));
        }
        Ok(values)
    };
    let (replaced, needed) = (field("Replaces")?.join(","), [field("Pre-Depends")?, field("Depends")?].concat());
    let by_dependencies = if needed.is_empty() { Vec::new() } else { apt.displaced("satisfy", &needed)? };
    removed.retain(|name| {
        let is_replaced = |package: &Package| related_names(&replaced).any(|other| package.answers_to(other));
        !by_dependencies.contains(name) && !installed.find(name).is_some_and(is_replaced)
    });
    match removed.is_empty() {
        true => Ok(()),
        false => fail!(parameter: "deb", "Conflicts with the installed package '{}'", removed.join("', '")),
    }
}

/// apt only takes an argument for a file if it has a slash and ends in `.deb`.
fn locate(number: usize, path: &str) -> Result<String> {
    let Some(entry) = Query::new(path).follow(true).inspect()? else {
        fail!(parameter: "deb", "Unable to install package: {path} does not exist")
    };
    if entry.path.ends_with(".deb") {
        return Ok(entry.path);
    }
    let copy = format!("{}/{number}.deb", files::scratch()?);
    files::apply(&[Change::Write(Write::new(&copy, Content::File(entry.path), Attributes::NONE))])?;
    Ok(copy)
}

fn download(url: &str) -> Result<String> {
    let response = http::get("deb", url, true, Request::open)?;
    locate(0, &response.save(LONGEST_SILENCE)?)
}
