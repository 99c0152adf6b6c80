//! Where versions of a collection can be had: already installed, named directly, or on a server.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use playbox_value::{Error, Result, Span};

use super::package::{self, Package};
use crate::install::galaxy::{Server, ask_each};
use crate::install::requirements::{CollectionRequirement, CollectionSource, Origin, is_collection_name};
use crate::install::version::{self, Range, Version};
use crate::install::{Job, archive, git, tree};

#[derive(Clone)]
pub struct Candidate {
    pub package: Package,
    pub place: Place,
}

#[derive(Clone)]
pub enum Place {
    Installed,
    Staged(PathBuf),
    Galaxy { server: Rc<Server>, version_url: String, download_url: String, sha256: String },
}

/// Some version of a collection is needed.
#[derive(Clone)]
pub struct Need {
    pub name: String,
    pub range: Range,
    /// The collection that needs it, if the user didn't ask.
    pub by: Option<Package>,
    pub span: Option<Span>,
}

/// A version on a server.
#[derive(Clone)]
pub struct Offer {
    pub version: Version,
    server: Rc<Server>,
    url: String,
}

pub struct Candidates<'a> {
    pub job: &'a Job<'a>,
    roots: &'a [PathBuf],
    scratch: &'a Path,
    paths_made: usize,
    /// From git, an archive or a folder. No other version of these is considered.
    direct: HashMap<String, Candidate>,
    repositories: HashSet<String>,
    /// Those that the user named, each with its own server if it has one.
    requested: HashMap<String, Option<Rc<Server>>>,
    offers: HashMap<String, Vec<Offer>>,
    details: HashMap<String, Candidate>,
}

impl<'a> Candidates<'a> {
    pub fn new(job: &'a Job<'a>, roots: &'a [PathBuf], scratch: &'a Path) -> Self {
        let (direct, repositories, requested, offers, details) = Default::default();
        Self { job, roots, scratch, paths_made: 0, direct, repositories, requested, offers, details }
    }

    pub fn new_path(&mut self) -> PathBuf {
        self.paths_made += 1;
        self.scratch.join(self.paths_made.to_string())
    }

    /// Takes in a requirement, fetching it now unless it is on Galaxy.
    pub fn add(&mut self, CollectionRequirement { source, span }: CollectionRequirement) -> Result<Vec<Need>> {
        let (origin, revision) = match source {
            CollectionSource::Galaxy { name, range, server } => {
                self.requested.insert(name.clone(), server.map(|server| self.job.galaxy.server(&server)));
                return Ok(vec![Need { name, range, by: None, span }]);
            }
            CollectionSource::Direct(origin, revision) => (origin, revision),
        };
        let mut needs = Vec::new();
        for (package, folder) in self.fetch(&origin, revision.as_deref())? {
            needs.push(Need { name: package.name.clone(), range: Range::parse("*")?, by: None, span: span.clone() });
            let in_git =
                package.dependencies.iter().filter(|(name, _)| !is_collection_name(name) && !self.job.order.no_deps);
            for (address, revision) in in_git.cloned().collect::<Vec<_>>() {
                if self.repositories.insert(address.clone()) {
                    needs.extend(self.add(CollectionRequirement::new(
                        self.job.controller,
                        &address,
                        Some(revision),
                        Some("git"),
                        None,
                    )?)?);
                }
            }
            self.direct.insert(package.name.clone(), Candidate { package, place: Place::Staged(folder) });
        }
        Ok(needs)
    }

    fn fetch(&mut self, origin: &Origin, revision: Option<&str>) -> Result<Vec<(Package, PathBuf)>> {
        let fetched = self.new_path();
        match origin {
            Origin::Git(address) => {
                let (address, inner) = address.split_once('#').unwrap_or((address, ""));
                git::check_out(self.job.controller, address, revision, &fetched)?;
                let folder = fetched.join(inner.trim_start_matches('/')).canonicalize().ok();
                let folder =
                    folder.filter(|folder| fetched.canonicalize().is_ok_and(|clone| folder.starts_with(clone)));
                self.stage_folder(&folder.ok_or_else(|| Error::new(format!("the repository has no folder {inner}")))?)
            }
            Origin::Url(url) => {
                self.job.galaxy.download(url, &fetched)?;
                Ok(vec![self.unpack(&fetched)?])
            }
            Origin::Local(path) if path.is_dir() => self.stage_folder(path),
            Origin::Local(path) => Ok(vec![self.unpack(path).map_err(|error| error.context(path.display()))?]),
        }
    }

    pub fn unpack(&mut self, file: &Path) -> Result<(Package, PathBuf)> {
        let folder = self.new_path();
        archive::unpack(file, &folder).map_err(|error| Error::io("cannot unpack", "the archive", &error))?;
        package::verify(&folder)?;
        Ok((Package::read(self.job.controller, &folder)?, folder))
    }

    /// The collection that a folder is, or else those that are directly in it.
    fn stage_folder(&mut self, folder: &Path) -> Result<Vec<(Package, PathBuf)>> {
        let mut found = vec![folder.to_owned()];
        if !package::is_collection(folder) {
            let entries = tree::walk(folder, &|path| path.components().count() == 1)?;
            found = entries.iter().filter(|(_, kind)| kind.is_dir()).map(|(name, _)| folder.join(name)).collect();
            found.retain(|inner| package::is_collection(inner));
        }
        if found.is_empty() {
            return Err(Error::new("there is no galaxy.yml or MANIFEST.json in it, or one folder down"));
        }
        let stage = |source: &PathBuf| {
            let (package, staged) = (Package::read(self.job.controller, source)?, self.new_path());
            tree::check_apart(source, &package::folder(&self.roots[0], &package.name))?;
            package::stage(self.job.controller, self.job.context, source, &staged)
                .map_err(|error| error.context(&package))?;
            Ok((package, staged))
        };
        found.iter().map(stage).collect()
    }

    pub fn direct(&self, name: &str) -> Option<Candidate> {
        self.direct.get(name).cloned()
    }

    /// The copy that a playbook would use, unless it is to be replaced.
    pub fn installed(&self, name: &str) -> Option<Candidate> {
        let mut folders = self.roots.iter().map(|root| package::folder(root, name));
        let folder = folders
            .find(|folder| folder.is_dir())
            .filter(|_| !self.job.is_forced(!self.requested.contains_key(name)))?;
        let unlabelled = || Package { name: name.to_owned(), version: None, dependencies: Vec::new() };
        Some(Candidate {
            package: Package::read(self.job.controller, &folder).unwrap_or_else(|_| unlabelled()),
            place: Place::Installed,
        })
    }

    /// The versions on the servers, newest first. Of two that have a version, the earlier gives it.
    pub fn offers(&mut self, name: &str) -> Result<Vec<Offer>> {
        if let Some(known) = self.offers.get(name) {
            return Ok(known.clone());
        }
        if self.job.order.offline {
            return Ok(Vec::new());
        }
        let own_server = self.requested.get(name).and_then(Option::as_ref).map(std::slice::from_ref);
        let [major, minor, patch] = playbox_project::ANSIBLE_VERSION.map(u64::from);
        let mut offers = ask_each(own_server.unwrap_or(&self.job.galaxy.servers), usize::MAX, |server| {
            let mut offers = Vec::new();
            let Some(url) = server.endpoint("v3", &format!("collections/{}/versions/", name.replace('.', "/")))? else {
                return Ok(offers);
            };
            for entry in server.list(&url, &[("limit", "100")])? {
                let engines = entry["requires_ansible"].as_str().and_then(|range| Range::parse(range).ok());
                let version = entry["version"].as_str().and_then(version::parse);
                let version =
                    version.filter(|_| engines.is_none_or(|range| range.admits(&Version::new(major, minor, patch))));
                offers.extend(version.map(|version| Offer {
                    url: format!("{url}{version}/"),
                    version,
                    server: server.clone(),
                }));
            }
            Ok(offers)
        })?;
        offers.sort_by(|one, other| other.version.cmp(&one.version));
        offers.dedup_by(|one, other| one.version == other.version);
        self.offers.insert(name.to_owned(), offers.clone());
        Ok(offers)
    }

    pub fn details(&mut self, name: &str, offer: &Offer) -> Result<Candidate> {
        if let Some(known) = self.details.get(&offer.url) {
            return Ok(known.clone());
        }
        let details = offer.server.json(&offer.url, &[])?.unwrap_or_default();
        let (Some(download_url), Some(sha256)) =
            (details["download_url"].as_str(), details["artifact"]["sha256"].as_str())
        else {
            return Err(Error::new(format!(
                "{} gives no archive or no checksum for {name} {}",
                offer.server.address(),
                offer.version
            )));
        };
        let dependencies = package::dependencies(&details["metadata"]);
        let candidate = Candidate {
            package: Package { name: name.to_owned(), version: Some(offer.version.clone()), dependencies },
            place: Place::Galaxy {
                server: offer.server.clone(),
                version_url: offer.url.clone(),
                download_url: download_url.to_owned(),
                sha256: sha256.to_owned(),
            },
        };
        self.details.insert(offer.url.clone(), candidate.clone());
        Ok(candidate)
    }
}
