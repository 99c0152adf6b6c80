//! Installs collections. Versions are chosen and all is fetched and checked before any is put in place.

pub mod build;
pub mod package;
mod resolve;
mod sources;

use std::fs;
use std::path::{Path, PathBuf};

use playbox_value::{Error, Result};
use serde_json::json;

use super::requirements::CollectionRequirement;
use super::{Job, failed, tree};
use sources::{Candidate, Candidates, Place};

/// A search path may name an `ansible_collections` folder, or the one above it.
pub fn as_root(folder: PathBuf) -> PathBuf {
    if folder.ends_with("ansible_collections") { folder } else { folder.join("ansible_collections") }
}

/// Returns their folders.
pub fn install(job: &Job, wanted: Vec<CollectionRequirement>) -> Result<Vec<PathBuf>> {
    if wanted.is_empty() {
        return Ok(Vec::new());
    }
    let roots: Vec<_> = job.folders(&job.settings.collections_path)?.into_iter().map(as_root).collect();
    let scratch = tree::scratch(&roots[0])?;
    let mut sources = Candidates::new(job, &roots, scratch.path());
    let mut needs = Vec::new();
    for requirement in wanted {
        let span = requirement.span.clone();
        needs.extend(sources.add(requirement).map_err(|error| error.at(&span))?);
    }

    let (mut staged, mut names) = (Vec::new(), Vec::new());
    for candidate in resolve::choose(&mut sources, needs)? {
        let outcome = stage(&mut sources, &candidate).map_err(|error| error.context(&candidate.package));
        let Some(outcome) = job.excuse(outcome)? else { continue };
        names.push(candidate.package.name.clone());
        match outcome {
            Some(folder) => staged.push((candidate, folder)),
            None => job.context.say(&format!("The collection {} is already installed", candidate.package)),
        }
    }
    for (candidate, folder) in staged {
        let place = package::folder(&roots[0], &candidate.package.name);
        tree::replace(&folder, &place)?;
        record_source(&roots[0], &candidate)?;
        job.context.say(&format!("Installed the collection {} in {}", candidate.package, place.display()));
    }
    let place = |name: &String| roots.iter().map(|root| package::folder(root, name)).find(|folder| folder.is_dir());
    Ok(names.iter().filter_map(place).collect())
}

/// The folder that is to be put in place, unless the collection is there already.
fn stage(sources: &mut Candidates, candidate: &Candidate) -> Result<Option<PathBuf>> {
    match &candidate.place {
        Place::Installed => Ok(None),
        Place::Staged(folder) => Ok(Some(folder.clone())),
        Place::Galaxy { server, download_url, sha256, .. } => {
            let file = sources.new_path();
            server.download(download_url, &file)?;
            let found = tree::sha256(&file)?;
            if !found.eq_ignore_ascii_case(sha256) {
                return Err(Error::new(format!("the archive's SHA-256 is {found}, but the server says {sha256}")));
            }
            let (package, folder) = sources.unpack(&file)?;
            if (&package.name, &package.version) != (&candidate.package.name, &candidate.package.version) {
                return Err(Error::new(format!("the archive holds {package} instead")));
            }
            Ok(Some(folder))
        }
    }
}

/// Keeps the `.info` folder from which `ansible-galaxy collection verify` learns the server.
fn record_source(root: &Path, Candidate { package, place }: &Candidate) -> Result<()> {
    for entry in fs::read_dir(root).map_err(failed("cannot list", root))?.flatten() {
        let name = entry.file_name().to_string_lossy().into_owned();
        if name.starts_with(&format!("{}-", package.name)) && name.ends_with(".info") {
            fs::remove_dir_all(entry.path()).map_err(failed("cannot remove", &entry.path()))?;
        }
    }
    let (Place::Galaxy { server, download_url, version_url, .. }, Some(version)) = (place, &package.version) else {
        return Ok(());
    };
    let (namespace, name) = package.name.split_once('.').unwrap_or_default();
    let record = json!({
        "download_url": super::without_credentials(download_url),
        "format_version": "1.0.0",
        "name": name,
        "namespace": namespace,
        "server": server.address(),
        "signatures": [],
        "version": version.to_string(),
        "version_url": super::without_credentials(version_url),
    });
    let folder = root.join(format!("{}-{version}.info", package.name));
    fs::create_dir(&folder).map_err(failed("cannot make", &folder))?;
    tree::write(&folder.join("GALAXY.yml"), &format!("{record:#}\n"))
}
