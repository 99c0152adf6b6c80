//! The wheels that can be had: those that the lock pins and those on the index. Each is unpacked in the cache.

use std::collections::HashMap;
use std::fs::{self, DirBuilder};
use std::os::unix::fs::DirBuilderExt;
use std::path::PathBuf;
use std::rc::Rc;

use pep440_rs::Version;
use playbox_sandbox::{Digest, LOCK_FILE, Pins};
use playbox_value::{Error, ErrorKind, Result};

use super::index::{Index, Link};
use super::requirement::Requirement;
use super::wheel::{self, FileName};
use crate::install::{failed, tree};
use crate::outside::{Outside, wheel_folder};

/// A wheel that is in the cache.
pub struct Wheel {
    pub library: String,
    pub version: Version,
    pub file: String,
    pub digest: Digest,
    /// `None` if it does not support the sandbox's Python.
    pub requirements: Option<Vec<Requirement>>,
}

pub struct Release {
    pub version: Version,
    /// `None` if it is compiled, or only source.
    pub wheel: Option<Link>,
}

pub struct Store<'a> {
    outside: &'a Outside,
    index: Index<'a>,
    /// They hold even under `--upgrade`: a file never changes under its name.
    pins: Pins,
    releases: HashMap<String, Rc<[Release]>>,
    wheels: HashMap<String, Rc<Wheel>>,
    /// The files that this run has fetched.
    pub fetched: Vec<String>,
}

impl<'a> Store<'a> {
    pub fn new(outside: &'a Outside, index: Index<'a>, pins: Pins) -> Self {
        Self { outside, index, pins, releases: HashMap::new(), wheels: HashMap::new(), fetched: Vec::new() }
    }

    /// Newest first.
    pub fn releases(&mut self, library: &str) -> Result<Rc<[Release]>> {
        if let Some(known) = self.releases.get(library) {
            return Ok(known.clone());
        }
        let links = self.index.links(library)?.into_iter().filter(|link| link.is_offered);
        let named = links.filter_map(|link| Some((FileName::parse(&link.file)?, link)));
        let mut files: Vec<_> = named.filter(|(name, _)| name.library == library).collect();
        files.sort_by(|(one, a), (other, b)| {
            let rank = |name: &FileName| name.rank.unwrap_or(u8::MAX);
            (&other.version, rank(one), &a.file).cmp(&(&one.version, rank(other), &b.file))
        });
        files.dedup_by(|(one, _), (other, _)| one.version == other.version);
        let release =
            |(name, link): (FileName, Link)| Release { version: name.version, wheel: name.rank.map(|_| link) };
        let releases: Rc<[Release]> = files.into_iter().map(release).collect();
        self.releases.insert(library.into(), releases.clone());
        Ok(releases)
    }

    /// Without a link, the file must be pinned. The index is asked only for what the cache lacks.
    pub fn wheel(&mut self, file: &str, link: Option<&Link>) -> Result<Rc<Wheel>> {
        if let Some(known) = self.wheels.get(file) {
            return Ok(known.clone());
        }
        let FileName { library, version, .. } = name_of(file)?;
        let listed = || Digest::try_from(format!("sha256:{}", link?.sha256.as_ref()?)).ok();
        let digest = match self.pins.get(file).cloned().or_else(listed) {
            Some(digest) if self.folder(&digest)?.is_dir() => digest,
            _ => self.fetch(&library, file, link).map_err(|error| error.context(file))?,
        };
        let requirements = wheel::requirements(&self.folder(&digest)?).map_err(|error| error.context(file))?;
        let wheel = Rc::new(Wheel { library, version, file: file.into(), digest, requirements });
        self.wheels.insert(file.into(), wheel.clone());
        Ok(wheel)
    }

    fn fetch(&mut self, library: &str, file: &str, link: Option<&Link>) -> Result<Digest> {
        let link = match link {
            Some(link) => link.clone(),
            None => self.index.links(library)?.into_iter().find(|link| link.file == file).ok_or_else(|| {
                Error::new(format!("{LOCK_FILE} pins it, and the index does not have it"))
                    .with_hint("`playbox install --type python --upgrade` chooses the versions afresh")
            })?,
        };
        let content = self.index.download(&link)?;
        let digest = Digest::of(&content);
        let wrong = |expected: String| Error::new(format!("its digest is {digest}, but {expected}"));
        if let Some(pinned) = self.pins.get(file).filter(|pinned| **pinned != digest) {
            return Err(wrong(format!("{LOCK_FILE} has {pinned}")).with_kind(ErrorKind::Denied));
        }
        if let Some(listed) = link.sha256.filter(|listed| listed != digest.hexadecimal()) {
            return Err(wrong(format!("the index says sha256:{listed}")).with_kind(ErrorKind::Denied));
        }

        let place = self.folder(&digest)?;
        let parent = place.parent().unwrap_or(&place);
        DirBuilder::new().recursive(true).mode(0o700).create(parent).map_err(failed("cannot make", parent))?;
        let scratch = tree::scratch(parent)?;
        let staged = scratch.path().join("wheel");
        wheel::unpack(&content, &staged).map_err(|error| Error::new(format!("cannot unpack it: {error}")))?;
        match fs::rename(&staged, &place) {
            // Another run may have been quicker.
            Err(error) if !place.is_dir() => return Err(failed("cannot write", &place)(error)),
            _ => self.fetched.push(file.into()),
        }
        Ok(digest)
    }

    fn folder(&self, digest: &Digest) -> Result<PathBuf> {
        wheel_folder(&*self.outside.controller, digest)
            .ok_or_else(|| Error::new("there is no cache folder, in XDG_CACHE_HOME or HOME"))
    }
}

pub fn name_of(file: &str) -> Result<FileName> {
    FileName::parse(file).ok_or_else(|| Error::new(format!("`{file}` in {LOCK_FILE} is not the name of a wheel")))
}
