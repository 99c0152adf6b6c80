//! `selinux`.

use playbox_sdk::files::{self, Query, TextFile, Wanted, Writing};
use playbox_sdk::process::{self, Command};
use playbox_sdk::{Failure, Result, Task, fail};

use crate::ENFORCE;
use crate::arguments::{Selinux, SelinuxState as State};

pub fn selinux(task: &mut Task, arguments: Selinux) -> Result {
    let (path, state) = (&arguments.configfile, arguments.state);
    let [file, enforce] = files::inspect([TextFile::query(path, &Wanted::default()), Query::new(ENFORCE).content()]);
    let file = TextFile::from_entry(path, file?)?;
    if !file.exists() {
        fail!(parameter: "configfile", "Unable to find file {path}. Is the package with SELinux's policy installed?");
    }
    let running = match enforce?.and_then(|entry| entry.content) {
        Some(flag) if flag.starts_with(b"1") => State::Enforcing,
        Some(_) => State::Permissive,
        None => State::Disabled,
    };

    let mut lines = file.lines();
    let mut messages = Vec::new();
    let (old_state, old_policy) = (lines.variable("SELINUX").unwrap_or_default(), lines.variable("SELINUXTYPE"));
    let policy = arguments.policy.clone().filter(|policy| !policy.is_empty()).or(old_policy.clone());
    if let Some(new) = policy.as_ref().filter(|_| policy != old_policy) {
        let unknown = Failure::of("policy", format!("Policy {new} does not exist in /etc/selinux/"));
        if new.contains(['/', '\n']) || new == ".." {
            return Err(unknown);
        } else if !files::exists(&format!("/etc/selinux/{new}/policy"))? {
            task.missing(unknown)?;
        }
        lines.set_variable("SELINUXTYPE", new);
        messages.push(format!(
            "SELinux policy configuration in '{path}' changed from '{}' to '{new}'",
            old_policy.unwrap_or_default()
        ));
    }
    let reachable = if state == State::Disabled { State::Permissive } else { state };
    if running != State::Disabled && running != reachable {
        task.run(&Command::changing("setenforce").argument(if state == State::Enforcing { "1" } else { "0" }))?;
        messages.push(format!("SELinux state changed from '{}' to '{}'", running.as_str(), reachable.as_str()));
    }
    if old_state != state.as_str() {
        lines.set_variable("SELINUX", state.as_str());
        messages.push(format!("Config SELinux state changed from '{old_state}' to '{}'", state.as_str()));
    }
    file.save(task, lines.to_bytes(), &Writing::new(Wanted::default(), false, None)?)?;
    if arguments.update_kernel_param && update_kernels(task, state == State::Disabled)? {
        messages.push(format!(
            "Kernel SELinux state changed to '{}'",
            if state == State::Disabled { "disabled" } else { "enabled" }
        ));
    }

    let needs_reboot = (running == State::Disabled) != (state == State::Disabled);
    if needs_reboot {
        task.warn(format!("Reboot is required to set SELinux state to '{}'", state.as_str()));
    }
    task.set("msg", messages.join(", "));
    task.set("configfile", path.as_str());
    task.set("policy", policy);
    task.set("state", state.as_str());
    task.set("reboot_required", needs_reboot);
    Ok(())
}

/// Says whether any kernel's command line had to change.
fn update_kernels(task: &mut Task, disabled: bool) -> Result<bool> {
    if process::find(["grubby"]) == [None] {
        task.warn("grubby is not installed, so the kernel's command line is left as it is");
        return Ok(false);
    }
    let kernels = Command::observing("grubby").argument("--info=ALL").text()?;
    let mut command_lines = kernels.lines().filter_map(|line| line.strip_prefix("args="));
    let wrong = command_lines.any(|line| line.split([' ', '"']).any(|word| word == "selinux=0") != disabled);
    if wrong {
        let change = if disabled { ["--args", "selinux=0"] } else { ["--remove-args", "selinux"] };
        task.run(&Command::changing("grubby").argument("--update-kernel=ALL").arguments(change))?;
    }
    Ok(wrong)
}
