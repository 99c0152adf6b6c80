//! Chooses one wheel of each library so that every range holds, preferring what is pinned and then what is
//! newest. After a dead end it goes back to the last choice that had a part in it.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::rc::Rc;

use pep440_rs::{Version, VersionSpecifiers};
use playbox_value::{Error, Result};

use super::index::Link;
use super::requirement::Requirement;
use super::store::{Store, Wheel};

/// Wheels that may be tried in all, and libraries that may be chosen.
const ATTEMPTS: usize = 20_000;
const LIBRARIES: usize = 500;

/// Later versions of these cannot be imported without a compiled library: pydantic-core and rpds-py.
const LAST_PURE: [(&str, &str); 2] = [("kubernetes", "<37"), ("jsonschema", "<4.18")];

#[derive(Clone)]
pub struct Need {
    pub requirement: Requirement,
    /// A library, a collection, or the user.
    pub by: String,
}

/// What an earlier run chose. It stands while it fits, and no index is asked about it.
#[derive(Default)]
pub struct Earlier {
    /// By library, a version and its file.
    pub wheels: HashMap<String, (Version, String)>,
    pub left_out: Vec<String>,
}

#[derive(Clone)]
pub enum Choice {
    Wheel(Rc<Wheel>),
    /// It is compiled, or only source.
    LeftOut,
}

pub type Choices = BTreeMap<String, Choice>;

/// The libraries of which another version might avoid a dead end.
type Culprits = BTreeSet<String>;

/// A wheel's file, with its link unless it is pinned. `None` leaves the library out.
type Candidate = Option<(String, Option<Link>)>;

struct Search<'s, 'a> {
    store: &'s mut Store<'a>,
    earlier: &'s Earlier,
    takes_previews: bool,
    roots: &'s [Need],
    chosen: Choices,
    /// By library, what the version that was first in line requires.
    likely: HashMap<String, Vec<String>>,
    attempts: usize,
    /// The first is the one to report, since it involves the versions that were preferred.
    first_dead_end: Option<Error>,
}

/// The inner error is a conflict, or a library that the index does not have.
pub fn choose(store: &mut Store, earlier: &Earlier, roots: &[Need], takes_previews: bool) -> Result<Result<Choices>> {
    let (chosen, likely) = Default::default();
    let mut search =
        Search { store, earlier, takes_previews, roots, chosen, likely, attempts: 0, first_dead_end: None };
    Ok(match search.complete()? {
        None => Ok(search.chosen),
        Some(_) => {
            Err(search.first_dead_end.unwrap_or_else(|| Error::new("no versions of the libraries fit together")))
        }
    })
}

/// By library, all that `roots` lead to through what is chosen.
pub fn needs(roots: &[Need], chosen: &Choices) -> BTreeMap<String, Vec<Need>> {
    let (mut found, mut followed) = (BTreeMap::<String, Vec<Need>>::new(), BTreeSet::new());
    let mut pending: Vec<Need> = roots.iter().filter(|need| need.requirement.applies("")).cloned().collect();
    while let Some(need) = pending.pop() {
        let name = need.requirement.name.clone();
        if let Some(Choice::Wheel(wheel)) = chosen.get(&name) {
            let extras = need.requirement.extras.iter().cloned().chain([String::new()]);
            for extra in extras.filter(|extra| followed.insert((name.clone(), extra.clone()))) {
                let is_added = |next: &&Requirement| next.applies(&extra) && (extra.is_empty() || !next.applies(""));
                let added = wheel.requirements.iter().flatten().filter(is_added);
                pending.extend(added.map(|next| Need { requirement: next.clone(), by: name.clone() }));
            }
        }
        found.entry(name).or_default().push(need);
    }
    found
}

impl Search<'_, '_> {
    /// Chooses all that is still open. `None` is success.
    fn complete(&mut self) -> Result<Option<Culprits>> {
        let all = needs(self.roots, &self.chosen);
        let mut open = Vec::new();
        for (name, needs) in &all {
            let is_dead_end = match self.chosen.get(name).cloned() {
                Some(Choice::Wheel(wheel)) => !fits(needs, &wheel.version),
                Some(Choice::LeftOut) => false,
                None => {
                    open.push(name);
                    !self.look_ahead(name, needs)?
                }
            };
            if is_dead_end {
                self.note_dead_end(name, needs);
                return Ok(Some(needs.iter().map(|need| need.by.clone()).chain([name.clone()]).collect()));
            }
        }
        // A library comes after those that will narrow its range, which spares downloads.
        let is_awaited = |name: &String| open.iter().any(|other| self.likely[*other].contains(name));
        let Some(name) = open.iter().copied().find(|name| !is_awaited(name)).or(open.first().copied()) else {
            return Ok(None);
        };

        let needs = &all[name];
        let mut culprits: Culprits = needs.iter().map(|need| need.by.clone()).collect();
        if let Some(candidate) = self.kept(name, needs)
            && let Some(end) = self.attempt(name, candidate, &mut culprits)?
        {
            return Ok(end);
        }
        for candidate in self.offered(name, needs)? {
            if let Some(end) = self.attempt(name, candidate, &mut culprits)? {
                return Ok(end);
            }
        }
        Ok(Some(culprits))
    }

    /// Whether any version fits. Notes what the best requires.
    fn look_ahead(&mut self, name: &str, needs: &[Need]) -> Result<bool> {
        let best = match self.kept(name, needs) {
            Some(kept) => Some(kept),
            None => self.offered(name, needs)?.into_iter().next(),
        };
        let Some(best) = best else { return Ok(false) };
        if !self.likely.contains_key(name) {
            let wheel = best.map(|(file, link)| self.store.wheel(&file, link.as_ref())).transpose()?;
            let required = wheel.iter().flat_map(|wheel| wheel.requirements.iter().flatten());
            let names = required.filter(|next| next.applies("")).map(|next| next.name.clone()).collect();
            self.likely.insert(name.into(), names);
        }
        Ok(true)
    }

    fn kept(&self, name: &str, needs: &[Need]) -> Option<Candidate> {
        match self.earlier.wheels.get(name) {
            Some((version, file)) => fits(needs, version).then(|| Some((file.clone(), None))),
            None => self.earlier.left_out.iter().any(|other| other == name).then_some(None),
        }
    }

    /// What the index has that fits, best first.
    fn offered(&mut self, name: &str, needs: &[Need]) -> Result<Vec<Candidate>> {
        let releases = self.store.releases(name)?;
        let mut fitting: Vec<_> = releases.iter().filter(|release| fits(needs, &release.version)).collect();
        if !self.takes_previews && fitting.iter().any(|release| !release.version.any_prerelease()) {
            fitting.retain(|release| !release.version.any_prerelease());
        }
        let last_pure = LAST_PURE.iter().find(|(library, _)| *library == name);
        if let Some(pure) = last_pure.and_then(|(_, range)| range.parse::<VersionSpecifiers>().ok()) {
            fitting.sort_by_key(|release| !pure.contains(&release.version));
        }
        // That a compiled library was pure years ago is no reason to take it from then.
        if fitting.first().is_some_and(|best| best.wheel.is_none()) {
            return Ok(vec![None]);
        }
        let links = fitting.iter().filter_map(|release| release.wheel.clone());
        Ok(links.map(|link| Some((link.file.clone(), Some(link)))).collect())
    }

    /// Goes on with this candidate chosen. Gives what `complete` is to return, or `None` if another
    /// version of the same library is worth trying.
    fn attempt(
        &mut self,
        name: &str,
        candidate: Candidate,
        culprits: &mut Culprits,
    ) -> Result<Option<Option<Culprits>>> {
        self.attempts += 1;
        if self.attempts > ATTEMPTS || self.chosen.len() >= LIBRARIES {
            return Err(Error::limit("there are too many Python libraries and versions to choose from")
                .with_hint("name some versions, as in `playbox install --type python NAME==1.2`"));
        }
        let choice = match candidate.map(|(file, link)| self.store.wheel(&file, link.as_ref())).transpose()? {
            Some(wheel) if wheel.requirements.is_none() => return Ok(None),
            wheel => wheel.map_or(Choice::LeftOut, Choice::Wheel),
        };
        self.chosen.insert(name.into(), choice);
        let Some(mut blamed) = self.complete()? else { return Ok(Some(None)) };
        self.chosen.remove(name);
        if !blamed.remove(name) {
            return Ok(Some(Some(blamed)));
        }
        culprits.extend(blamed);
        Ok(None)
    }

    fn note_dead_end(&mut self, name: &str, needs: &[Need]) {
        self.first_dead_end.get_or_insert_with(|| {
            let ranges: Vec<_> = needs.iter().map(|need| format!("`{}`, for {}", need.requirement, need.by)).collect();
            Error::new(format!(
                "no version of the Python library {name} was found that meets {}",
                ranges.join(", and ")
            ))
        });
    }
}

fn fits(needs: &[Need], version: &Version) -> bool {
    needs.iter().all(|need| need.requirement.range.contains(version))
}
