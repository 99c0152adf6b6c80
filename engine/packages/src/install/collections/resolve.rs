//! Chooses one version of each collection so that every range holds, preferring what is installed
//! and then what is newest. After a dead end it goes back to the last choice that had a part in it.

use std::collections::HashSet;

use playbox_value::{Error, Result};

use super::sources::{Candidate, Candidates, Need};
use crate::install::requirements::is_collection_name;
use crate::install::version::{Range, Version};

/// Versions that may be tried in all, and collections that may be chosen.
const ATTEMPTS: usize = 10_000;
const COLLECTIONS: usize = 500;

/// The collections of which another version might avoid a dead end.
type Culprits = HashSet<String>;

struct Search<'s, 'a> {
    sources: &'s mut Candidates<'a>,
    needs: Vec<Need>,
    chosen: Vec<Candidate>,
    attempts: usize,
    /// The first is the one to report, since it involves the versions that were preferred.
    first_dead_end: Option<Error>,
}

pub fn choose(sources: &mut Candidates, needs: Vec<Need>) -> Result<Vec<Candidate>> {
    let mut search = Search { sources, needs, chosen: Vec::new(), attempts: 0, first_dead_end: None };
    match (search.complete()?, search.first_dead_end) {
        (Some(_), Some(dead_end)) => Err(dead_end),
        _ => Ok(search.chosen),
    }
}

impl Search<'_, '_> {
    /// Chooses all that is still open. `None` is success.
    fn complete(&mut self) -> Result<Option<Culprits>> {
        let is_met =
            |need: &&Need| self.choice(&need.name).is_some_and(|chosen| meets(chosen.package.version.as_ref(), need));
        let Some(name) = self.needs.iter().find(|need| !is_met(need)).map(|need| need.name.clone()) else {
            return Ok(None);
        };
        let needs: Vec<Need> = self.needs.iter().filter(|need| need.name == name).cloned().collect();
        let mut culprits: Culprits = needs.iter().filter_map(|need| Some(need.by.as_ref()?.name.clone())).collect();
        if self.choice(&name).is_some() {
            self.note_dead_end(&name, &needs, &[]);
            culprits.insert(name);
            return Ok(Some(culprits));
        }

        let fits = |version: Option<&Version>| needs.iter().all(|need| meets(version, need));
        let direct = self.sources.direct(&name);
        let installed = self.sources.installed(&name).filter(|installed| fits(installed.package.version.as_ref()));
        let at_hand = direct.clone().or_else(|| installed.clone().filter(|_| !self.sources.job.order.upgrade));
        if let Some(candidate) = at_hand
            && let Some(end) = self.attempt(candidate, &mut culprits)?
        {
            return Ok(end);
        }
        if direct.is_some() {
            return Ok(Some(culprits));
        }

        let offers = self.sources.offers(&name).map_err(|error| error.at(&needs[0].span))?;
        let takes_previews = self.sources.job.order.pre || needs.iter().any(|need| need.range.is_exact());
        let fitting = offers
            .iter()
            .filter(|offer| fits(Some(&offer.version)) && (takes_previews || offer.version.pre.is_empty()));
        let mut options: Vec<_> = fitting.map(|offer| (Some(offer.version.clone()), Ok(offer))).collect();
        if let Some(installed) = installed.filter(|_| self.sources.job.order.upgrade) {
            let at = options.partition_point(|(version, _)| *version > installed.package.version);
            options.insert(at, (None, Err(installed)));
        }
        if options.is_empty() {
            let versions: Vec<_> = offers.iter().take(10).map(|offer| offer.version.to_string()).collect();
            self.note_dead_end(&name, &needs, &versions);
        }
        for (_, option) in options {
            let candidate = option.map_or_else(Ok, |offer| self.sources.details(&name, offer))?;
            if let Some(end) = self.attempt(candidate, &mut culprits)? {
                return Ok(end);
            }
        }
        Ok(Some(culprits))
    }

    /// Goes on with this candidate chosen. Gives what `complete` is to return, or `None` if another
    /// version of the same collection is worth trying.
    fn attempt(&mut self, candidate: Candidate, culprits: &mut Culprits) -> Result<Option<Option<Culprits>>> {
        self.attempts += 1;
        if self.attempts > ATTEMPTS || self.chosen.len() >= COLLECTIONS {
            return Err(Error::limit("there are too many collections and versions to choose from")
                .with_hint("pin some versions"));
        }
        let (package, needs_before) = (candidate.package.clone(), self.needs.len());
        let is_followed = |name: &str| is_collection_name(name) && !self.sources.job.order.no_deps;
        for (name, range) in package.dependencies.iter().filter(|(name, _)| is_followed(name)).collect::<Vec<_>>() {
            let range = Range::parse(range).map_err(|error| error.context(&package))?;
            self.needs.push(Need { name: name.clone(), range, by: Some(package.clone()), span: None });
        }
        self.chosen.push(candidate);
        let Some(mut blamed) = self.complete()? else { return Ok(Some(None)) };
        self.chosen.pop();
        self.needs.truncate(needs_before);
        if !blamed.remove(&package.name) {
            return Ok(Some(Some(blamed)));
        }
        culprits.extend(blamed);
        Ok(None)
    }

    fn choice(&self, name: &str) -> Option<&Candidate> {
        self.chosen.iter().find(|candidate| candidate.package.name == name)
    }

    fn note_dead_end(&mut self, name: &str, needs: &[Need], offered: &[String]) {
        let describe = |need: &Need| match &need.by {
            Some(package) => format!("`{}`, for {package}", need.range),
            None => format!("`{}`", need.range),
        };
        let ranges = needs.iter().map(describe).collect::<Vec<_>>().join(", and ");
        let error = Error::new(format!("no version of the collection {name} was found that meets {ranges}"));
        let error = error.at(needs.iter().find_map(|need| need.span.as_ref()));
        let error =
            if offered.is_empty() { error } else { error.with_hint(format!("the newest are: {}", offered.join(", "))) };
        self.first_dead_end.get_or_insert(error);
    }
}

fn meets(version: Option<&Version>, need: &Need) -> bool {
    version.is_none_or(|version| need.range.admits(version))
}
