//! Works out which packages to hand to `apt-get`.

use playbox_sdk::process::Command;
use playbox_sdk::{Result, fail};

use crate::installed::{Installed, Package};
use crate::request::{Request, Wanted, has_wildcard};
use crate::{Arguments, State};

#[derive(Default)]
pub struct Plan {
    pub install: Vec<String>,
    /// Packages that came as dependencies, and are now wanted for themselves.
    pub keep: Vec<String>,
}

/// The versions of a package that apt knows of.
#[derive(Default)]
struct Offer<'a> {
    name: &'a str,
    candidate: Option<&'a str>,
    /// The highest first, with their priorities.
    versions: Vec<(&'a str, i32)>,
}

fn apt_cache(arguments: &Arguments, action: &str, packages: &[&str]) -> Result<String> {
    let release = arguments.default_release.as_ref().filter(|release| !release.is_empty());
    let command = Command::observing("apt-cache").untranslated().option("-t", release).argument(action);
    command.operands(packages.iter().copied()).text()
}

fn parse_offers(policy: &str) -> Vec<Offer<'_>> {
    let mut offers: Vec<Offer> = Vec::new();
    for line in policy.lines() {
        // A version is indented by five columns, and its sources by more.
        let version = line.strip_prefix(" *** ").or(line.strip_prefix("     ")).filter(|rest| !rest.starts_with(' '));
        match (offers.last_mut(), line.strip_prefix("  Candidate: "), version) {
            _ if !line.starts_with(' ') => offers.push(Offer { name: line.trim_end_matches(':'), ..Offer::default() }),
            (Some(offer), Some(candidate), _) => offer.candidate = Some(candidate).filter(|text| *text != "(none)"),
            (Some(offer), _, Some(version)) => {
                let mut words = version.split(' ');
                offer.versions.extend(words.next().zip(words.next().and_then(|priority| priority.parse().ok())));
            }
            _ => {}
        }
    }
    offers
}

fn has_wildcards(requests: &[Request]) -> bool {
    requests.iter().any(|request| has_wildcard(request.package))
}

pub fn removals(requests: &[Request], mut installed: Installed, purge: bool) -> Result<Vec<String>> {
    if has_wildcards(requests) {
        installed = Installed::everything()?;
    }
    let (names, mut removals) = (installed.names(), Vec::new());
    for request in requests {
        for request in if has_wildcard(request.package) { request.expand(&names)? } else { vec![*request] } {
            if let Some(package) = installed.find(request.package).filter(|package| package.is_removable(purge))
                && request.accepts(&package.version)?
            {
                removals.push(request.package.to_owned());
            }
        }
    }
    Ok(removals)
}

pub fn installations(requests: &[Request], mut installed: Installed, arguments: &Arguments) -> Result<Plan> {
    let mut names = Vec::new();
    if has_wildcards(requests) {
        installed = Installed::everything()?;
        names = apt_cache(arguments, "pkgnames", &[])?.lines().map(str::to_owned).collect();
    }
    let (mut plan, mut open) = (Plan::default(), Vec::new());
    for request in requests {
        let expanded = if has_wildcard(request.package) { request.expand(&names)? } else { vec![*request] };
        if expanded.is_empty() {
            fail!(parameter: "name", "No package(s) matching '{}' available", request.package);
        }
        for request in expanded {
            let current = installed.find(request.package).filter(|package| package.is_installed());
            plan.keep.extend(current.filter(|package| package.automatic).map(|_| request.package.to_owned()));
            // As in Ansible, a wildcard stands for the newest version that it matches.
            let wants_newest = arguments.state == State::Latest
                || matches!(request.version, Wanted::Matching(version) if has_wildcard(version));
            match current {
                Some(package) if !wants_newest && request.accepts(&package.version)? => {}
                None if arguments.only_upgrade => {}
                _ => open.push(request),
            }
        }
    }
    if open.is_empty() {
        return Ok(plan);
    }

    let policy = apt_cache(arguments, "policy", &open.iter().map(|request| request.package).collect::<Vec<_>>())?;
    let offers = parse_offers(&policy);
    for request in open {
        // apt would take an unknown name as a regular expression, and `name-` as one to remove.
        let Some(offer) = offers.iter().find(|offer| offer.name == installed.spelling(request.package)) else {
            fail!(parameter: "name", "No package matching '{}' is available", request.package)
        };
        let current = installed.find(request.package).filter(|package| package.is_installed());
        plan.install.extend(match offer.versions.is_empty() {
            true => choose_provider(&request, arguments)?,
            false => choose_version(&request, offer, current)?,
        });
    }
    Ok(plan)
}

/// What to install for a virtual package. If none provides it yet, apt picks one or lists the choice.
fn choose_provider(request: &Request, arguments: &Arguments) -> Result<Option<String>> {
    let installed = Installed::everything()?;
    match installed.provider(request.package) {
        None => Ok(Some(request.text.to_owned())),
        Some(provider) if arguments.state == State::Latest => {
            let (policy, request) =
                (apt_cache(arguments, "policy", &[&provider.name])?, Request::parse(&provider.name)?);
            parse_offers(&policy).first().map_or(Ok(None), |offer| choose_version(&request, offer, Some(provider)))
        }
        Some(_) => Ok(None),
    }
}

fn choose_version(request: &Request, offer: &Offer, current: Option<&Package>) -> Result<Option<String>> {
    // The candidate comes first, as it honours the host's pins. Only `=` overrules them, and not one that forbids.
    let may_differ = matches!(request.version, Wanted::Matching(_));
    let others =
        offer.versions.iter().filter(|(_, priority)| may_differ && *priority >= 0).map(|(version, _)| *version);
    let mut chosen = None;
    for version in offer.candidate.into_iter().chain(others) {
        if chosen.is_none() && request.accepts(version)? {
            chosen = Some(version);
        }
    }
    match (chosen, current) {
        (None, Some(current)) if request.accepts(&current.version)? => Ok(None),
        (None, _) => fail!(parameter: "name", "no available installation candidate for {}", request.text),
        // A lower version is only chosen if the task or a pin asks for it.
        (Some(version), Some(current)) if version == current.version => Ok(None),
        (Some(_), _) if request.version == Wanted::Any => Ok(Some(request.package.to_owned())),
        (Some(version), _) => Ok(Some(format!("{}={version}", request.package))),
    }
}
