//! Runs `apt-get`. In check mode it simulates, so that its own solver makes the prediction.

use playbox_sdk::files::{self, Attributes, Change, Content, Query, Write};
use playbox_sdk::process::{self, Command, Output};
use playbox_sdk::types::Effect;
use playbox_sdk::{Result, Task, fail};

use crate::{Arguments, State, Upgrade};

const POLICY: &str = "/usr/sbin/policy-rc.d";
const SAVED_POLICY: &str = "/usr/sbin/policy-rc.d.playbox";
const POLICY_MARK: &str = "#!/bin/sh\n# Written by playbox, for the length of one task.\n";
/// What a simulation calls the origin of a package that was given as a file.
const FILE_ORIGIN: &str = "local-deb";
/// Hides every repository, and keeps that view out of apt's cache.
const WITHOUT_REPOSITORIES: [&str; 5] = [
    "Dir::Etc::SourceList=/dev/null",
    "Dir::Etc::SourceParts=/dev/null",
    "Dir::Cache::pkgcache=",
    "Dir::Cache::srcpkgcache=",
    "APT::Default-Release=",
];

pub struct AptGet<'a>(&'a Arguments);

impl<'a> AptGet<'a> {
    pub fn new(arguments: &'a Arguments) -> Self {
        Self(arguments)
    }

    pub fn install(&self, task: &mut Task, packages: Vec<String>, recommends: Option<bool>) -> Result {
        if packages.is_empty() {
            return Ok(());
        }
        self.run(task, self.installing(task, recommends).operands(packages)).map(drop)
    }

    /// apt takes a file for a repository's package if their version, size and relations agree, and then downloads that
    /// one instead. So what such a file needs is installed first, and then the file with no repository in sight.
    pub fn install_files(&self, task: &mut Task, paths: Vec<String>, recommends: Option<bool>) -> Result {
        if paths.is_empty() || task.check {
            return self.install(task, paths, recommends);
        }
        let plan = self.installing(task, recommends).argument("--simulate").operands(paths.iter().cloned()).output()?;
        let plan = plan.stdout_text();
        let additions = plan.lines().filter_map(|line| line.strip_prefix("Inst ")?.split_once(' '));
        let (files, needed): (Vec<_>, Vec<_>) = additions.partition(|(_, origins)| origins.contains(FILE_ORIGIN));
        if !files.iter().any(|(_, origins)| origins.contains(", ")) {
            return self.install(task, paths, recommends);
        }
        if !needed.is_empty() {
            let command = self.adding(task, Some(false)).arguments(["-o", "APT::Get::Mark-Auto=true", "install"]);
            self.run(task, command.operands(needed.into_iter().map(|(name, _)| name)))?;
        }
        let hiding = WITHOUT_REPOSITORIES.into_iter().flat_map(|setting| ["-o", setting]);
        self.run(task, self.installing(task, Some(false)).arguments(hiding).operands(paths)).map(drop)
    }

    fn installing(&self, task: &Task, recommends: Option<bool>) -> Command {
        // Ansible gives a file to dpkg, which has no such option.
        let only_upgrade = self.0.only_upgrade && self.0.deb.is_none();
        let command = self.adding(task, recommends).flag("--only-upgrade", only_upgrade);
        command.flag("--fix-broken", self.0.state == State::Fixed).argument("install")
    }

    /// The packages that `install` or `satisfy` would remove to make room. What apt cannot do removes none.
    pub fn displaced(&self, action: &str, operands: &[String]) -> Result<Vec<String>> {
        let command = Command::observing("apt-get").untranslated().arguments(["--simulate", "--no-install-recommends"]);
        let command = command.option("-t", self.release()).argument(action).operands(operands.iter().cloned());
        let plan = command.output()?.stdout_text().into_owned();
        let removals = plan.lines().filter_map(|line| line.strip_prefix("Remv ").or(line.strip_prefix("Purg ")));
        Ok(removals.filter_map(|rest| rest.split(' ').next()).map(str::to_owned).collect())
    }

    fn release(&self) -> Option<&String> {
        self.0.default_release.as_ref().filter(|release| !release.is_empty())
    }

    pub fn prepare_build(&self, task: &mut Task, packages: Vec<&str>) -> Result {
        if packages.is_empty() {
            return Ok(());
        }
        self.run(task, self.adding(task, self.0.install_recommends).argument("build-dep").operands(packages)).map(drop)
    }

    pub fn upgrade(&self, task: &mut Task, upgrade: Upgrade) -> Result {
        let command = self.adding(task, self.0.install_recommends);
        let output = self.run(
            task,
            match upgrade {
                Upgrade::Full if self.prefers_aptitude() => self.aptitude(task).argument("full-upgrade"),
                Upgrade::Safe | Upgrade::Yes if self.prefers_aptitude() => self.aptitude(task).argument("safe-upgrade"),
                Upgrade::Dist | Upgrade::Full => command.argument("dist-upgrade"),
                _ => command.arguments(["--with-new-pkgs", "upgrade"]),
            },
        )?;
        task.set("msg", output.stdout_text());
        Ok(())
    }

    pub fn remove(&self, task: &mut Task, packages: Vec<String>) -> Result {
        if packages.is_empty() {
            return Ok(());
        }
        self.run(task, self.command(task).flag("--purge", self.0.purge).argument("remove").operands(packages)).map(drop)
    }

    /// `autoremove` and `autoclean`, as a task of their own.
    pub fn tidy(&self, task: &mut Task) -> Result {
        if self.0.autoremove {
            self.run(task, self.command(task).flag("--purge", self.0.purge).argument("autoremove"))?;
        }
        if self.0.autoclean {
            self.run(task, Self::base(task).argument("autoclean"))?;
        }
        Ok(())
    }

    /// As in Ansible, this is a change only when it is all that the task does.
    pub fn clean(&self, task: &mut Task, is_preparation: bool) -> Result {
        let output = self.run(task, Self::base(task).argument("clean"))?;
        if !is_preparation {
            task.changed = true;
            task.set("msg", output.stdout_text());
        }
        Ok(())
    }

    /// Keeps `autoremove` from taking packages that a task has named. Ansible counts this as no change.
    pub fn mark_manual(&self, task: &mut Task, packages: Vec<String>) -> Result {
        if !packages.is_empty() {
            task.unless_check(|task| {
                task.require(&Command::changing("apt-mark").argument("manual").operands(packages))
            })?;
        }
        Ok(())
    }

    /// `aptitude` has no way to promise that it removes nothing.
    fn prefers_aptitude(&self) -> bool {
        !self.0.force_apt_get && !self.0.fail_on_autoremove && process::find(["aptitude"])[0].is_some()
    }

    fn aptitude(&self, task: &Task) -> Command {
        self.configured(Self::unattended(task, "aptitude"))
            .option("-t", self.0.default_release.as_ref().filter(|release| !release.is_empty()))
            .flag("--allow-untrusted", self.0.force || self.0.allow_unauthenticated)
    }

    fn base(task: &Task) -> Command {
        Self::unattended(task, "apt-get")
    }

    fn unattended(task: &Task, program: &str) -> Command {
        task.dry_run(Command::changing(program), "--simulate")
            .untranslated()
            .variable("DEBIAN_FRONTEND", "noninteractive")
            .variable("DEBIAN_PRIORITY", "critical")
            .argument("-y")
    }

    fn configured(&self, command: Command) -> Command {
        let options = self.0.dpkg_options.split(',').map(str::trim).filter(|option| !option.is_empty());
        command
            .arguments(options.flat_map(|option| ["-o".to_owned(), format!("Dpkg::Options::=--{option}")]))
            .option("-o", Some(format!("DPkg::Lock::Timeout={}", self.0.lock_timeout)))
    }

    fn command(&self, task: &Task) -> Command {
        self.configured(Self::base(task))
            .flag("--force-yes", self.0.force)
            .flag("--auto-remove", self.0.autoremove)
            .flag("--allow-change-held-packages", self.0.allow_change_held_packages)
    }

    /// The command for an action that installs packages.
    fn adding(&self, task: &Task, recommends: Option<bool>) -> Command {
        self.command(task)
            .option("-t", self.release())
            .option("-o", recommends.map(|recommends| format!("APT::Install-Recommends={recommends}")))
            .flag("--purge", self.0.purge && self.0.autoremove)
            .flag("--no-remove", self.0.fail_on_autoremove)
            .flag("--allow-unauthenticated", self.0.allow_unauthenticated)
            .flag("--allow-downgrades", self.0.allow_downgrade)
    }

    fn run(&self, task: &mut Task, command: Command) -> Result<Output> {
        let output = match self.0.policy_rc_d.filter(|_| command.effect == Effect::Changes) {
            Some(code) => with_policy(code, &command)?,
            None => command.output()?,
        };
        let (stdout, stderr) = (output.stdout_text(), output.stderr_text());
        if !output.succeeded() {
            task.set_output(&output);
            fail!("'{}' failed: {stderr}", command.display());
        }
        if let Some(plan) = announced_changes(&stdout) {
            task.changed = true;
            task.diff_prepared(plan);
        }
        if !task.diff {
            task.set("diff", playbox_sdk::Map::new());
        }
        task.set("stdout", stdout);
        task.set("stderr", stderr);
        Ok(output)
    }
}

/// What apt said that it would do, unless that is nothing.
fn announced_changes(stdout: &str) -> Option<String> {
    let lines: Vec<&str> = stdout.lines().collect();
    let start =
        lines.iter().position(|line| line.starts_with("Reading state information")).map_or(0, |index| index + 1);
    let lines = &lines[start..];
    let Some(summary) = lines.iter().position(|line| line.contains(" upgraded, ") && line.contains(" to remove"))
    else {
        let deleted: Vec<&str> = lines.iter().copied().filter(|line| line.starts_with("Del ")).collect();
        return (!deleted.is_empty()).then(|| deleted.join("\n"));
    };
    let finishes_earlier_work = lines.get(summary + 1).is_some_and(|line| line.contains("not fully installed"));
    let idle = lines[summary].replacen(" packages", "", 1).starts_with("0 upgraded, 0 newly installed, 0 to remove")
        && !finishes_earlier_work;
    (!idle).then(|| lines[..=summary].join("\n"))
}

/// Runs a command while `policy-rc.d` answers `code`. What a run that was cut short left is put right too.
fn with_policy(code: i64, command: &Command) -> Result<Output> {
    let [current, saved] = files::inspect([Query::new(POLICY).content(), Query::new(SAVED_POLICY)]);
    let is_ours =
        |entry: &files::Entry| entry.content.as_ref().is_some_and(|text| text.starts_with(POLICY_MARK.as_bytes()));
    let must_save = current?.is_some_and(|entry| !is_ours(&entry));
    let rename = |from: &str, to: &str| Change::Rename((from.to_owned(), to.to_owned()));
    let restore =
        if must_save || saved?.is_some() { rename(SAVED_POLICY, POLICY) } else { Change::Remove(POLICY.to_owned()) };

    let script = Content::Bytes(format!("{POLICY_MARK}exit {code}\n").into_bytes());
    let mut changes = Vec::from_iter(must_save.then(|| rename(POLICY, SAVED_POLICY)));
    changes.push(Change::Write(Write::new(POLICY, script, Attributes { mode: Some(0o755), ..Attributes::NONE })));
    files::apply(&changes)?;
    let output = command.output();
    files::apply(&[restore])?;
    Ok(output?)
}
