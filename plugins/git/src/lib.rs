//! `git`: makes sure that a folder holds a version of a repository.

mod checkout;
mod program;
mod version;

use playbox_sdk::files::{self, Query};
use playbox_sdk::{Result, Task, Value, fail, path, process};

use crate::arguments::Git as Arguments;
use crate::checkout::{Checkout, archive_format};
use crate::program::{Git, printed, require, run};
use crate::version::{Kind, Version};

playbox_sdk::modules! { git => git }

/// A checkout, as it was found.
struct Found {
    commit: Option<String>,
    branch: Option<String>,
    is_modified: bool,
}

fn git(task: &mut Task, mut arguments: Arguments) -> Result {
    // As in Ansible, these count as left out when they are empty.
    for text in [
        &mut arguments.dest,
        &mut arguments.refspec,
        &mut arguments.reference,
        &mut arguments.separate_git_dir,
        &mut arguments.archive,
        &mut arguments.archive_prefix,
    ] {
        text.take_if(|text| text.is_empty());
    }
    validate(&arguments)?;
    let git = Git::new(task, &arguments)?;
    let checkout = Checkout { git: &git, arguments: &arguments };
    let marker = path::join(&git.folder, if arguments.bare { "config" } else { ".git" });
    let after = match arguments.dest.is_some() && files::exists(&marker)? {
        true if arguments.update => update(task, &checkout)?,
        true => {
            let commit = require(task, &git.ask(&["rev-parse", "HEAD"]).output()?, "read the checkout")?;
            task.set("before", commit.as_str());
            Some(commit)
        }
        false => create(task, &checkout)?,
    };
    task.set("after", after.clone());
    // Check mode has not fetched a new commit, and so cannot pack it.
    match after.filter(|_| !(task.changed && (task.check || !arguments.clone && task.data["before"].is_null()))) {
        Some(commit) => checkout.archive(task, &commit),
        None => Ok(()),
    }
}

fn validate(arguments: &Arguments) -> Result {
    for (parameter, value) in [("version", &arguments.version), ("remote", &arguments.remote)] {
        process::refuse_option(parameter, value)?;
        if value.is_empty() {
            fail!(parameter: parameter, "`{parameter}` cannot be empty");
        }
    }
    if arguments.dest.is_none() && arguments.clone {
        fail!("the destination directory must be specified unless clone=no");
    }
    match (&arguments.archive, &arguments.archive_prefix) {
        (None, Some(_)) => {
            fail!(parameter: "archive_prefix", "missing parameter(s) required by 'archive_prefix': archive")
        }
        (Some(archive), _) => archive_format(archive).map(drop),
        (None, None) => Ok(()),
    }
}

fn create(task: &mut Task, checkout: &Checkout) -> Result<Option<String>> {
    let Checkout { git, arguments } = checkout;
    let listing = checkout.apply(task, &Version::query(git, &arguments.version), &format!("reach {}", git.url))?;
    let version = Version::find(&listing, &arguments.version, None);
    task.set("before", Value::Null);
    let after = if task.check || !arguments.clone {
        Some(version.predicted(arguments)?)
    } else {
        checkout.clone_anew(task, &version)?;
        // A repository with no commits has nothing to check out.
        let is_empty = version.commit.is_none() && version.name == "HEAD";
        if is_empty { None } else { Some(settle(task, checkout, &version, None)?) }
    };
    task.changed = true;
    task.diff_prepared(format!(">> Newly checked out {}", after.as_deref().unwrap_or("an empty repository")));
    Ok(after)
}

fn update(task: &mut Task, checkout: &Checkout) -> Result<Option<String>> {
    let Checkout { git, arguments } = checkout;
    let status = git.ask(&["status", "--porcelain", "--untracked-files=no"]);
    let [place, commit, branch, local, status, url, listing] = run([
        git.ask(&["rev-parse", "--absolute-git-dir", "--is-shallow-repository"]),
        git.ask(&["rev-parse", "--verify", "--quiet", "HEAD"]),
        git.ask(&["symbolic-ref", "--quiet", "HEAD"]),
        git.ask(&["rev-parse", "--verify", "--quiet", &format!("refs/heads/{}", arguments.version)]),
        status.flag("--ignore-submodules=all", arguments.track_submodules),
        git.ask(&["config", "--get", &format!("remote.{}.url", arguments.remote)]),
        // In the checkout, whose own settings may be what lets it reach the remote.
        match git.url.contains(':') {
            true => Version::query(git, &arguments.version).directory(&git.folder),
            false => Version::query(git, &arguments.version),
        },
    ])?;
    let place = require(task, &place, "read the checkout")?;
    let branch = printed(&branch).and_then(|name| name.strip_prefix("refs/heads/").map(str::to_owned));
    let found = Found { commit: printed(&commit), branch, is_modified: printed(&status).is_some() };
    task.set("before", found.commit.clone());
    if found.is_modified {
        if !arguments.force {
            fail!("Local modifications exist in the destination: {} (force=no).", git.folder);
        }
        task.changed = true;
        task.set("msg", format!("Local modifications exist in the destination: {}", git.folder));
    }
    let listing = require(task, &listing, &format!("reach {}", git.url))?;
    let mut version = Version::find(&listing, &arguments.version, found.branch.as_deref());
    if version.kind == Kind::Revision && local.succeeded() && arguments.refspec.is_none() {
        version.kind = Kind::LocalBranch;
    }
    refuse_leaving_own_branch(checkout, &version, &found)?;
    checkout.relocate(task, place.lines().next().unwrap_or_default())?;
    point_remote(task, checkout, printed(&url))?;

    let after = if version.commit.is_none() && version.name == "HEAD" {
        found.commit.clone()
    } else if task.check {
        let known = || git.ask(&["rev-parse", "--verify", "--quiet", &format!("{}^{{commit}}", version.name)]).output();
        let commit = version.commit.clone().or_else(|| printed(&known().ok()?));
        Some(commit.map_or_else(|| version.predicted(arguments), Ok)?)
    } else {
        let fetch = version.fetch(git, arguments, place.ends_with("\ntrue"));
        checkout.apply(task, &fetch, "download remote objects and refs")?;
        Some(settle(task, checkout, &version, Some(&found))?)
    };
    task.changed |= after != found.commit;
    if let (true, Some(before), Some(after)) = (task.diff && after != found.commit, &found.commit, &after) {
        let changes = printed(&git.ask(&["diff", "--no-ext-diff", before, after, "--"]).output()?);
        task.diff_prepared(changes.unwrap_or_else(|| format!(">> From {before} to {after}")));
    }
    Ok(after)
}

/// With no `version`, a checkout follows its branch. One that never came from the remote is someone's own work.
fn refuse_leaving_own_branch(checkout: &Checkout, version: &Version, found: &Found) -> Result {
    let Checkout { git, arguments } = checkout;
    let follows = arguments.version == "HEAD" && !arguments.bare && version.commit.is_some() && found.commit.is_some();
    let Some(branch) = found.branch.as_ref().filter(|branch| follows && **branch != version.name) else {
        return Ok(());
    };
    let [upstream, fetched] = run([
        git.ask(&["config", "--get", &format!("branch.{branch}.merge")]),
        git.ask(&["rev-parse", "--verify", "--quiet", &format!("refs/remotes/{}/{branch}", arguments.remote)]),
    ])?;
    if !fetched.succeeded() && printed(&upstream) != Some(format!("refs/heads/{branch}")) {
        fail!("Failed to checkout branch {branch}: the remote does not have it. Give a `version` to leave it");
    }
    Ok(())
}

fn point_remote(task: &mut Task, checkout: &Checkout, current: Option<String>) -> Result {
    let Checkout { git, arguments } = checkout;
    fn plain(url: &str) -> &str {
        url.trim_start_matches("file://").trim_end_matches('/').trim_end_matches(".git").trim_end_matches('/')
    }
    // Git records a relative path as an absolute one.
    let is_relative = !git.url.contains(':');
    let is_same = |current: &String| match is_relative {
        true => path::normalize(plain(current)).ends_with(path::normalize(plain(&git.url)).trim_start_matches("../")),
        false => plain(current) == plain(&git.url),
    };
    let differs = !current.as_ref().is_some_and(is_same);
    task.set("remote_url_changed", differs);
    if differs {
        let action = if current.is_some() { "set-url" } else { "add" };
        task.run(&git.change(&["remote", action]).operands([&arguments.remote, &git.url]))?;
    }
    Ok(())
}

/// Takes the working tree to a version that has been fetched, and gives its commit.
fn settle(task: &mut Task, checkout: &Checkout, version: &Version, found: Option<&Found>) -> Result<String> {
    let Checkout { git, arguments } = checkout;
    let resolve = |reference: &str| git.ask(&["rev-parse", "--verify", &format!("{reference}^{{commit}}")]).output();
    // A refspec may have made it a branch of the remote, as it does for a pull request.
    let made = format!("refs/remotes/{}/{}", arguments.remote, version.name);
    let is_made = version.kind == Kind::Revision && arguments.refspec.is_some() && resolve(&made)?.succeeded();
    let reference = if is_made { made } else { version.reference(arguments) };
    let resolved = resolve(&reference)?;
    let accepted = require(task, &resolved, &format!("checkout {}", version.name)).and_then(|commit| {
        if arguments.verify_commit { checkout.verify(task, &reference).map(|()| commit) } else { Ok(commit) }
    });
    if accepted.is_err() && found.is_none() && arguments.verify_commit {
        checkout.abandon(task)?;
    }
    let commit = accepted?;
    if arguments.bare {
        return checkout.apply(task, &git.ask(&["rev-parse", "HEAD"]), "read the repository");
    }
    let branch = Some(&version.name).filter(|_| matches!(version.kind, Kind::Branch | Kind::LocalBranch));
    let is_there = match found {
        Some(found) => !found.is_modified && found.commit.as_ref() == Some(&commit) && found.branch.as_ref() == branch,
        None => (arguments.version == "HEAD" || version.is_cloned_alone(arguments)) && !arguments.verify_commit,
    };
    if !is_there {
        checkout.switch(task, version, &commit)?;
    }
    if arguments.recursive && Query::new(path::join(&git.folder, ".gitmodules")).inspect()?.is_some() {
        checkout.update_submodules(task)?;
    }
    Ok(commit)
}
