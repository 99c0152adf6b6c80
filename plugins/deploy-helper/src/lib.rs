//! `deploy_helper`.

use playbox_sdk::files::{self, Change, Entry, Plan, Query, Wanted};
use playbox_sdk::time::Civil;
use playbox_sdk::{Failure, Result, Task, clock, fail, json, path};

use arguments::{DeployHelper, DeployHelperState as State};

playbox_sdk::modules! { deploy_helper => deploy_helper }

/// Where a project keeps things, and where its link leads.
struct Project<'a> {
    arguments: &'a DeployHelper,
    current: String,
    releases: String,
    link: Option<Entry>,
}

fn deploy_helper(task: &mut Task, arguments: DeployHelper) -> Result {
    let wanted = Wanted::new(&arguments.file_attributes)?;
    let below = |path: &str| path::join(&arguments.path, path);
    let (current, releases, shared) =
        (below(&arguments.current_path), below(&arguments.releases_path), below(&arguments.shared_path));
    let folder = |path: &str| wanted.query(path).follow(true);
    let [link, root, releases_entry, shared_entry] =
        files::inspect([Query::new(&current), folder(&arguments.path), folder(&releases), folder(&shared)]);
    let project = Project { arguments: &arguments, current, releases, link: link? };
    if project.link.as_ref().is_some_and(|link| !link.is_symlink())
        && matches!(arguments.state, State::Present | State::Finalize)
    {
        fail!("{} exists but is not a symbolic link", project.current);
    }
    let shared = Some(shared).filter(|_| !arguments.shared_path.is_empty());

    let mut plan = Plan::new(task);
    match arguments.state {
        State::Query => project.set_fact(task, shared),
        State::Present => {
            plan.directory(&arguments.path, root?.as_ref(), &wanted)?;
            plan.directory(&project.releases, releases_entry?.as_ref(), &wanted)?;
            if let Some(shared) = &shared {
                plan.directory(shared, shared_entry?.as_ref(), &wanted)?;
            }
            project.set_fact(task, shared);
        }
        State::Finalize => project.finalize(task, &mut plan, releases_entry?)?,
        State::Clean => project.clean(&mut plan, releases_entry?, project.previous())?,
        State::Absent => {
            let root = root?;
            if root.as_ref().is_some_and(|root| !root.is_directory()) {
                fail!("{} exists but is not a directory", arguments.path);
            }
            plan.remove(&arguments.path, root.as_ref());
            task.fact("deploy_helper", json!([]));
        }
    }
    task.set("state", arguments.state.as_str());
    plan.apply(task).map(drop)
}

impl Project<'_> {
    /// The path of the release that the link points at.
    fn previous(&self) -> Option<String> {
        self.link.as_ref()?.leads_to()
    }

    fn set_fact(&self, task: &mut Task, shared: Option<String>) {
        let release = self.arguments.release.clone().filter(|release| !release.is_empty()).unwrap_or_else(|| {
            let now = clock::now();
            let local = Civil::at(now.time.seconds + i64::from(now.utc_offset));
            (local.date() + &local.time()).replace(['-', ':'], "")
        });
        let previous = self.previous();
        let fact = json!({
            "project_path": self.arguments.path,
            "current_path": self.current,
            "releases_path": self.releases,
            "shared_path": shared,
            "previous_release": previous.as_deref().map(path::name),
            "previous_release_path": previous,
            "new_release_path": path::join(&self.releases, &release),
            "new_release": release,
            "unfinished_filename": self.arguments.unfinished_filename,
        });
        task.fact("deploy_helper", fact);
    }

    fn finalize(&self, task: &Task, plan: &mut Plan, releases: Option<Entry>) -> Result {
        if self.arguments.keep_releases <= 0 {
            fail!(parameter: "keep_releases", "'keep_releases' should be at least 1");
        }
        let release = path::join(&self.releases, self.arguments.release.as_deref().unwrap_or_default());
        let marker = path::join(&release, &self.arguments.unfinished_filename);
        let [folder, unfinished] = files::inspect([Query::new(&release).follow(true), Query::new(&marker)]);
        let resolved = folder?.map(|folder| folder.path);
        if resolved.is_none() {
            task.missing(Failure::of("release", format!("the symlink target {release} doesn't exist")))?;
        }
        plan.remove(&marker, unfinished?.as_ref());
        if resolved.is_none() || self.previous() != resolved {
            // A relative `path` would not lead there from the link's folder.
            let target = resolved.as_ref().filter(|_| !release.starts_with('/')).unwrap_or(&release);
            plan.symlink(&self.current, self.link.as_ref(), target);
        }
        if self.arguments.clean { self.clean(plan, releases, resolved) } else { Ok(()) }
    }

    /// `live` is the release that the link will point at.
    fn clean(&self, plan: &mut Plan, releases: Option<Entry>, live: Option<String>) -> Result {
        let Some(releases) = releases else { return Ok(()) };
        let entries = Query::new(&releases.path).walk(Some(2))?.complete()?;
        let marked =
            |entry: &&Entry| entry.path.contains('/') && path::name(&entry.path) == self.arguments.unfinished_filename;
        let unfinished: Vec<_> = entries.iter().filter(marked).map(|marker| path::parent(&marker.path)).collect();
        let folders = entries.iter().filter(|entry| entry.is_directory() && !entry.path.contains('/'));
        let (mut doomed, mut finished): (Vec<_>, Vec<_>) =
            folders.partition(|folder| unfinished.contains(&folder.path.as_str()));

        finished.retain(|folder| Some(&folder.path) != self.arguments.release.as_ref());
        finished.sort_by_key(|folder| (folder.status_changed.seconds, folder.status_changed.nanoseconds));
        doomed.extend(finished.into_iter().rev().skip(self.arguments.keep_releases.max(0) as usize));
        for folder in doomed.into_iter().filter(|folder| live.as_deref().map(path::name) != Some(&folder.path)) {
            plan.push(Change::RemoveTree(path::join(&releases.path, &folder.path)));
        }
        Ok(())
    }
}
