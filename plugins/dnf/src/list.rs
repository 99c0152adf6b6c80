//! The `list` parameter.

use playbox_sdk::{Result, Task, Value, json, process};

use crate::installed::Package;
use crate::program::Dnf;

const FORMAT: &str = "%{name}\t%{epoch}\t%{version}\t%{release}\t%{arch}\t%{repoid}\n";

pub fn list(task: &mut Task, dnf: &Dnf, subject: &str) -> Result<Vec<Value>> {
    process::refuse_option("list", subject)?;
    let dnf = dnf.start.clone().argument("--quiet");
    let selections: &[&[&str]] = match subject {
        "repos" | "repositories" => {
            let output = task.require(&dnf.argument("repolist"))?;
            let text = output.stdout_text();
            let names = text.lines().skip(1).filter_map(|line| line.split(' ').next());
            return Ok(names.map(|name| json!({"repoid": name, "state": "enabled"})).collect());
        }
        "installed" => &[&["--installed"]],
        "available" => &[&["--available"]],
        "updates" | "upgrades" => &[&["--upgrades"]],
        name => &[&["--installed", name], &["--available", name]],
    };
    let mut results = Vec::new();
    for selection in selections {
        let query = dnf.clone().arguments(["repoquery", "--queryformat", FORMAT]).arguments(selection.iter().copied());
        let state = if selection[0] == "--installed" { "installed" } else { "available" };
        results.extend(task.require(&query)?.stdout_text().lines().filter_map(|line| describe(line, state)));
    }
    Ok(results)
}

fn describe(line: &str, state: &str) -> Option<Value> {
    let package = Package::parse(line)?;
    let Package { name, epoch, version, release, architecture } = package;
    // Whatever its name says, Ansible's `nevra` begins with the epoch too.
    let label = format!("{epoch}:{name}-{version}-{release}.{architecture}");
    Some(json!({
        "envra": label,
        "nevra": label,
        "name": name,
        "epoch": epoch,
        "version": version,
        "release": release,
        "arch": architecture,
        "repo": line.rsplit('\t').next(),
        "yumstate": state,
    }))
}
