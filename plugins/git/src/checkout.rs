//! The steps that change a checkout.

use playbox_sdk::files::{self, Attributes, Change, Content, Plan, Query, Writing};
use playbox_sdk::process::Command;
use playbox_sdk::types::{Algorithm, Effect};
use playbox_sdk::{Result, Task, fail, path};

use crate::Arguments;
use crate::program::{Git, printed, require, run};
use crate::version::{Kind, Version};

pub struct Checkout<'a> {
    pub git: &'a Git,
    pub arguments: &'a Arguments,
}

impl Checkout<'_> {
    pub fn apply(&self, task: &mut Task, command: &Command, deed: &str) -> Result<String> {
        require(task, &command.output()?, deed)
    }

    pub fn clone_anew(&self, task: &mut Task, version: &Version) -> Result {
        let Self { git, arguments } = self;
        let is_named = version.kind != Kind::Revision;
        if version.depth(arguments).is_none() && arguments.depth.is_some_and(|depth| depth > 0) {
            task.warn("`depth` is ignored: it needs a branch, a tag or a `refspec`.");
        }
        let command = Command { effect: Effect::Changes, ..git.outside(&["clone"]) }
            .flag("--bare", arguments.bare)
            .option("--origin", Some(&arguments.remote).filter(|remote| *remote != "origin"))
            .option("--branch", version.is_cloned_alone(arguments).then_some(&version.name))
            .option("--depth", version.depth(arguments))
            .flag("--single-branch", arguments.single_branch && is_named)
            .flag("--no-checkout", arguments.verify_commit && !arguments.bare)
            .option("--reference", arguments.reference.as_ref())
            .option("--separate-git-dir", arguments.separate_git_dir.as_ref())
            .operands([&git.url, &git.folder]);
        task.change(|task| self.apply(task, &command, &format!("clone {}", git.url)))?;
        if arguments.refspec.is_some() {
            self.apply(task, &version.fetch(git, arguments, false), "fetch the refspec")?;
        }
        Ok(())
    }

    /// Takes back a clone that holds nothing trusted, so that the next run does not see its files as deleted.
    pub fn abandon(&self, task: &mut Task) -> Result {
        let repository =
            if self.arguments.bare { self.git.folder.clone() } else { path::join(&self.git.folder, ".git") };
        let paths = [repository].into_iter().chain(self.arguments.separate_git_dir.clone());
        task.undo(|task| task.apply(paths.map(Change::RemoveTree)))
    }

    pub fn verify(&self, task: &mut Task, reference: &str) -> Result {
        let is_annotated = printed(&self.git.ask(&["cat-file", "-t", reference]).output()?).as_deref() == Some("tag");
        let action = if is_annotated { "verify-tag" } else { "verify-commit" };
        let output = self.git.ask(&[action, "--raw", reference]).output()?;
        require(task, &output, &format!("verify GPG signature of commit/tag \"{}\"", self.arguments.version))?;
        let report = output.stderr_text();
        let signature = report.lines().find_map(|line| line.strip_prefix("[GNUPG:] VALIDSIG ")).unwrap_or_default();
        // The first is the key that signed, and the last the primary key that it belongs to.
        let keys = [signature.split(' ').next(), signature.rsplit(' ').next()];
        let allowed = &self.arguments.gpg_allowlist;
        let is_allowed =
            |key: &&str| !key.is_empty() && allowed.iter().any(|allowed| allowed.eq_ignore_ascii_case(key));
        if !allowed.is_empty() && !keys.iter().flatten().any(is_allowed) {
            let key = keys[1].unwrap_or_default();
            fail!(parameter: "gpg_allowlist", "The gpg_allowlist does not include the public key \"{key}\" for this commit");
        }
        Ok(())
    }

    pub fn switch(&self, task: &mut Task, version: &Version, commit: &str) -> Result {
        let (git, name) = (self.git, version.name.as_str());
        let deed = format!("checkout {name}");
        if version.kind == Kind::LocalBranch {
            return self.apply(task, &git.change(&["checkout", "--force", name, "--"]), &deed).map(drop);
        }
        if version.kind != Kind::Branch {
            return self.apply(task, &git.change(&["checkout", "--force", "--detach", commit, "--"]), &deed).map(drop);
        }
        // `--track` refuses a branch that a shallow clone was not made with.
        let outputs = run([
            git.change(&["checkout", "--force", "-B", name, commit, "--"]),
            git.change(&["config", &format!("branch.{name}.remote"), &self.arguments.remote]),
            git.change(&["config", &format!("branch.{name}.merge"), &format!("refs/heads/{name}")]),
        ])?;
        outputs.iter().try_for_each(|output| require(task, output, &deed).map(drop))
    }

    pub fn update_submodules(&self, task: &mut Task) -> Result {
        let Self { git, arguments } = self;
        let status = || git.ask(&["submodule", "status", "--recursive"]);
        let update = git.change(&["submodule", "update", "--init", "--recursive"]);
        let [before, synced, updated, after] = run([
            status(),
            git.change(&["submodule", "sync", "--recursive"]),
            update.flag("--remote", arguments.track_submodules).flag("--force", arguments.force),
            status(),
        ])?;
        require(task, &synced, "sync submodules")?;
        require(task, &updated, "init/update submodules")?;
        // Each line ends with a description, which a new tag can change.
        let commits = |status: &[u8]| -> Vec<Vec<u8>> {
            status.split(|byte| *byte == b'\n').map(|line| line.iter().copied().take(41).collect()).collect()
        };
        if commits(&before.stdout) != commits(&after.stdout) {
            task.changed = true;
            task.set("submodules_changed", true);
        }
        Ok(())
    }

    /// Moves the repository to `separate_git_dir`, if it is elsewhere.
    pub fn relocate(&self, task: &mut Task, current: &str) -> Result {
        let Some(wanted) = &self.arguments.separate_git_dir else { return Ok(()) };
        if Query::new(wanted).follow(true).inspect()?.is_some_and(|entry| entry.path == current) {
            return Ok(());
        }
        task.set("git_dir_before", current);
        task.set("git_dir_now", wanted.as_str());
        let command = self.git.outside(&["init", "--separate-git-dir", wanted]).operands([&self.git.folder]);
        task.run(&Command { effect: Effect::Changes, ..command }).map(drop)
    }

    pub fn archive(&self, task: &mut Task, commit: &str) -> Result {
        let Some(archive) = &self.arguments.archive else { return Ok(()) };
        let made = path::join(&files::scratch()?, "archive");
        let command = self.git.ask(&["archive", "--format", archive_format(archive)?, "--output", &made]);
        let command = command.option("--prefix", self.arguments.archive_prefix.as_ref());
        // In a bare repository, or without `update`, HEAD does not follow `version`.
        let command = command.argument(if self.arguments.bare || !self.arguments.update {
            &self.arguments.version
        } else {
            commit
        });
        self.apply(task, &command, "perform archive operation")?;
        let [new, old] =
            files::inspect([&made, archive].map(|path| Query::new(path).follow(true).checksum(Algorithm::Sha1)));
        let (new, old) = (new?, old?);
        let mut plan = Plan::new(task);
        if old.as_ref().map(|entry| &entry.checksum) != new.as_ref().map(|entry| &entry.checksum) {
            plan.push(Change::MakeDirectory((path::parent(archive).to_owned(), Attributes::NONE)));
            plan.write(archive, old.as_ref(), Content::File(made), &Writing::default());
        }
        plan.apply(task).map(drop)
    }
}

pub fn archive_format(archive: &str) -> Result<&'static str> {
    match ["zip", "tar", "tar.gz", "tgz"].into_iter().find(|format| archive.ends_with(&format!(".{format}"))) {
        Some(format) => Ok(format),
        None => fail!(parameter: "archive", "the archive's name must end in .zip, .tar, .tar.gz or .tgz"),
    }
}
