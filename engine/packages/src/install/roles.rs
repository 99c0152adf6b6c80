//! Installs roles, and then the roles that they depend on.

use std::collections::{HashSet, VecDeque};
use std::fs;
use std::path::{Path, PathBuf};

use playbox_template::controller::Controller;
use playbox_value::{Diagnostic, Error, Result};

use super::galaxy::{Server, ask_each};
use super::requirements::{self, Origin, RoleRequirement, RoleSource, field};
use super::version::tag_order;
use super::{Job, archive, failed, git, read_yaml, tree};

const INSTALL_INFO: &str = "meta/.galaxy_install_info";

/// Returns their folders.
pub fn install(job: &Job, wanted: Vec<RoleRequirement>) -> Result<Vec<PathBuf>> {
    let mut pending: VecDeque<_> = wanted.into_iter().map(|role| (role, false)).collect();
    let (mut handled, mut places) = (HashSet::new(), Vec::new());
    while let Some((role, is_dependency)) = pending.pop_front() {
        if handled.insert(role.name.clone()) {
            let place =
                install_one(job, &role, is_dependency).map_err(|error| error.context(&role.name).at(&role.span));
            let Some(place) = job.excuse(place)? else { continue };
            if !job.order.no_deps {
                pending.extend(dependencies(job, &place)?.into_iter().map(|role| (role, true)));
            }
            places.push(place);
        }
    }
    Ok(places)
}

/// Returns the role's folder.
fn install_one(job: &Job, role: &RoleRequirement, is_dependency: bool) -> Result<PathBuf> {
    let name = Path::new(&role.name);
    if name.file_name().is_none() || !tree::is_inner(name) {
        return Err(Error::new("a role's name must be that of a folder inside the roles' folder"));
    }
    let folders = job.folders(&job.settings.roles_path)?;
    let existing = folders.iter().map(|folder| folder.join(name)).find(|place| place.exists());
    if let Some(place) = &existing {
        if !job.is_forced(is_dependency) {
            report_kept(job, role, place);
            return Ok(place.clone());
        }
        if meta_file(place, "main").is_none() {
            return Err(Error::new(format!("{} is not an installed role, so it is not replaced", place.display())));
        }
    }
    let place = existing.unwrap_or_else(|| folders[0].join(name));
    let scratch = tree::scratch(place.parent().unwrap_or(&place))?;
    let (fetched, staged) = (scratch.path().join("fetched"), scratch.path().join("staged"));
    let version = fetch(job, role, &place, scratch.path(), &fetched)?;
    tree::copy(job.context, &role_root(&fetched)?, &staged, &|_| true)?;

    let date = jiff::Timestamp::now().strftime("%a %b %e %H:%M:%S %Y");
    let quoted = serde_json::Value::from(version.as_deref().unwrap_or_default());
    tree::write(&staged.join(INSTALL_INFO), &format!("install_date: {date}\nversion: {quoted}\n"))?;
    tree::replace(&staged, &place)?;
    job.context.say(&format!("Installed the role {} in {}", labelled(&role.name, version.as_deref()), place.display()));
    Ok(place)
}

pub fn installed_version(controller: &dyn Controller, role: &Path) -> Option<String> {
    field(&read_yaml(controller, &role.join(INSTALL_INFO)).ok()?, "version")
}

fn report_kept(job: &Job, role: &RoleRequirement, place: &Path) {
    let installed = installed_version(job.controller, place);
    let kept = format!("The role {} is already installed", labelled(&role.name, installed.as_deref()));
    match role.version.as_ref().filter(|wanted| installed.as_ref() != Some(wanted)) {
        Some(wanted) => job
            .context
            .warn(Diagnostic::new(kept).at(&role.span).with_hint(format!("--force replaces it with {wanted}"))),
        None => job.context.say(&kept),
    }
}

fn labelled(name: &str, version: Option<&str>) -> String {
    version.map_or_else(|| name.to_owned(), |version| format!("{name} ({version})"))
}

/// Makes the folder `fetched`, with the role somewhere in it, and returns its version.
fn fetch(job: &Job, role: &RoleRequirement, place: &Path, scratch: &Path, fetched: &Path) -> Result<Option<String>> {
    let (mut file, mut version) = (scratch.join("archive"), role.version.clone());
    match &role.source {
        RoleSource::Galaxy(_) if job.order.offline => {
            return Err(Error::new("it is on Galaxy, and --offline is given"));
        }
        RoleSource::Galaxy(name) => {
            let (server, release) = find_release(job, name, role.version.as_deref())?;
            server.download(&release.url, &file)?;
            version = Some(release.version);
        }
        RoleSource::Direct(Origin::Git(address)) => {
            let clone = scratch.join("clone");
            git::check_out(job.controller, address, role.version.as_deref(), &clone)?;
            git::archive(job.controller, &clone, &file)?;
        }
        RoleSource::Direct(Origin::Url(url)) => job.galaxy.download(url, &file)?,
        RoleSource::Direct(Origin::Local(path)) => {
            tree::check_apart(path, place)?;
            if fs::metadata(path).map_err(failed("cannot read", path))?.is_dir() {
                return tree::copy(job.context, path, fetched, &|path| !path.ends_with(".git")).map(|()| version);
            }
            file = path.clone();
        }
    }
    archive::unpack(&file, fetched).map_err(|error| Error::io("cannot unpack", "the archive", &error))?;
    Ok(version)
}

/// The shallowest folder that has a role's `meta/main.yml`.
fn role_root(fetched: &Path) -> Result<PathBuf> {
    let entries = tree::walk(fetched, &|_| true)?;
    let metas = entries.iter().filter(|(path, kind)| kind.is_dir() && path.ends_with("meta"));
    let roots = metas
        .filter_map(|(path, _)| Some(fetched.join(path.parent()?)))
        .filter(|root| meta_file(root, "main").is_some());
    roots
        .min_by_key(|root| root.components().count())
        .ok_or_else(|| Error::new("it has no meta/main.yml, which a role needs to be installed"))
}

pub fn meta_file(role: &Path, stem: &str) -> Option<PathBuf> {
    ["yml", "yaml"].iter().map(|extension| role.join(format!("meta/{stem}.{extension}"))).find(|path| path.is_file())
}

fn dependencies(job: &Job, role: &Path) -> Result<Vec<RoleRequirement>> {
    let read = |stem| meta_file(role, stem).map(|path| read_yaml(job.controller, &path)).transpose();
    let (main, listed) = (read("main")?, read("requirements")?);
    let lists = main
        .iter()
        .filter_map(|main| main.get("dependencies"))
        .chain(listed.iter().map(|file| file.get("roles").unwrap_or(file)));
    let mut found = Vec::new();
    for entry in lists.filter_map(|list| list.as_list()).flatten() {
        found.push(requirements::RoleRequirement::read(job.controller, entry)?);
    }
    // The rest are the project's own roles and those in collections.
    found.retain(|role| match &role.source {
        RoleSource::Galaxy(name) => name.matches('.').count() == 1,
        RoleSource::Direct(origin) => !matches!(origin, Origin::Local(_)),
    });
    Ok(found)
}

struct Release {
    version: String,
    url: String,
}

fn find_release<'a>(job: &'a Job, name: &str, wanted: Option<&str>) -> Result<(&'a Server, Release)> {
    let (owner, short) = name.rsplit_once('.').ok_or_else(|| Error::new("a role on Galaxy is named OWNER.ROLE"))?;
    let found = ask_each(&job.galaxy.servers, 1, |server| {
        let Some(roles) = server.endpoint("v1", "roles/")? else { return Ok(Vec::new()) };
        let found = server.json(&roles, &[("owner__username", owner), ("name", short)])?.unwrap_or_default();
        let role = &found["results"][0];
        let Some(id) = role["id"].as_u64() else { return Ok(Vec::new()) };
        Ok(vec![(server, role.clone(), server.list(&format!("{roles}{id}/versions/"), &[("page_size", "50")])?)])
    })?;
    if let Some((server, role, versions)) = found.into_iter().next() {
        return Ok((server, choose_release(&role, &versions, wanted)?));
    }
    let asked: Vec<_> = job.galaxy.servers.iter().map(|server| server.address()).collect();
    Err(Error::new(format!("there is no such role on {}", asked.join(" or ")))
        .with_hint("for a collection, add `--type collection`"))
}

/// The version that is asked for, or the newest. A role that has none is taken from its branch.
fn choose_release(role: &serde_json::Value, versions: &[serde_json::Value], wanted: Option<&str>) -> Result<Release> {
    let tags: Vec<&str> = versions.iter().filter_map(|version| version["name"].as_str()).collect();
    let branch = role["github_branch"].as_str().filter(|branch| !branch.is_empty()).unwrap_or("master");
    let version = wanted.or_else(|| tags.iter().copied().max_by_key(|tag| tag_order(tag))).unwrap_or(branch);
    let listed = versions.iter().find(|listed| listed["name"] == version);
    if listed.is_none() && version != branch && !tags.is_empty() {
        return Err(
            Error::new(format!("there is no version {version}")).with_hint(format!("there are: {}", tags.join(", ")))
        );
    }
    let on_github = || {
        let (user, repository) = (role["github_user"].as_str()?, role["github_repo"].as_str()?);
        Some(format!("https://github.com/{user}/{repository}/archive/{version}.tar.gz"))
    };
    let url = listed.and_then(|listed| listed["download_url"].as_str()).map(str::to_owned).or_else(on_github);
    Ok(Release {
        version: version.to_owned(),
        url: url.ok_or_else(|| Error::new("the server does not say where its archive is"))?,
    })
}
