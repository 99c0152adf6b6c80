//! `hostname`.

use playbox_sdk::files::{Content, Plan, TextFile, Wanted, Writing, text_diff};
use playbox_sdk::process::Command;
use playbox_sdk::{Result, Task, fail, spelling, system};

use crate::arguments::{Hostname, HostnameUse as Way};
use crate::{SYSTEMD, exists, read, text};

const OPENRC: &str = "/etc/conf.d/hostname";

pub fn hostname(task: &mut Task, arguments: Hostname) -> Result {
    let name = arguments.name.as_str();
    let is_unfit = |character: char| character.is_control() || "\"`$\\".contains(character);
    if name.is_empty() || name.len() > 64 || name.contains(is_unfit) {
        fail!(parameter: "name", "a host's name has 1 to 64 characters, with no line break, `\"`, `$`, backquote or backslash");
    }
    let path = match arguments.r#use {
        Some(Way::Openrc) => OPENRC,
        Some(Way::Redhat) => "/etc/sysconfig/network",
        Some(Way::Sles) => "/etc/HOSTNAME",
        _ => "/etc/hostname",
    };
    let [file, running, systemd, openrc, alpine] =
        read([path, "/proc/sys/kernel/hostname", SYSTEMD, OPENRC, "/etc/alpine-release"]);
    let (way, file) = match arguments.r#use {
        None | Some(Way::Debian) if exists(&systemd) => (Way::Systemd, TextFile::from_entry(path, file?)?),
        None if exists(&openrc) && !exists(&alpine) => (Way::Openrc, TextFile::from_entry(OPENRC, openrc?)?),
        way => (way.unwrap_or(Way::Generic), TextFile::from_entry(path, file?)?),
    };
    let (stored, content) = store(&file, way, name);
    let running = text(running)?;
    let sets_running = running.trim() != name && !matches!(way, Way::Openrc | Way::Redhat | Way::Sles);

    if stored != name && way == Way::Systemd {
        task.run(
            &Command::changing("hostnamectl").arguments(["--pretty", "--static"]).operands(["set-hostname", name]),
        )?;
    } else if stored != name {
        // In a container the file is a bind mount, which cannot be replaced.
        let writing = Writing::new(Wanted { unsafe_writes: true, ..Wanted::default() }, false, None)?;
        let mut plan = Plan::new(task);
        plan.write(&file.path, file.entry.as_ref(), Content::Bytes(content), &writing);
        plan.apply(task)?;
    }
    if sets_running && way == Way::Systemd {
        task.run(&Command::changing("hostnamectl").argument("--transient").operands(["set-hostname", name]))?;
    } else if sets_running {
        // A container may not rename itself. Ansible does not try, so that is no failure.
        let rename = |_: &mut Task| Command::changing("hostname").operands([name]).text();
        if let Err(failure) = task.change(rename) {
            task.warn(format!("The host keeps its name until it restarts. {}", failure.message));
        }
    }

    if task.changed {
        let old = if sets_running { running.trim() } else { &stored };
        let (before, after) = (format!("hostname = {old}\n"), format!("hostname = {name}\n"));
        task.set("diff", text_diff(("", &before), ("", &after)));
        task.diff_text(("", &before), ("", &after));
    }
    let full = system::describe_network()?.fully_qualified_name;
    task.set("name", name);
    task.fact("ansible_hostname", name.split('.').next());
    task.fact("ansible_nodename", name);
    task.fact("ansible_domain", full.split_once('.').map_or("", |(_, domain)| domain));
    task.fact("ansible_fqdn", full);
    Ok(())
}

/// The name that the file has, and its content with the new one.
fn store(file: &TextFile, way: Way, name: &str) -> (String, Vec<u8>) {
    let mut lines = file.lines();
    let (key, quote) = match way {
        Way::Openrc => ("hostname", "\""),
        Way::Redhat => ("HOSTNAME", ""),
        _ => {
            let old = lines.iter().map(<[u8]>::trim_ascii).find(|line| !line.is_empty() && !line.starts_with(b"#"));
            return (spelling::text(old.unwrap_or_default()).into_owned(), spelling::into_bytes(format!("{name}\n")));
        }
    };
    let old = lines.variable(key).unwrap_or_default();
    lines.set_variable(key, &format!("{quote}{name}{quote}"));
    (old, lines.to_bytes())
}
