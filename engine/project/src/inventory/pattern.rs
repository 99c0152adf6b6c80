//! Host patterns, such as `web[0:2]:&live:!~db\d`, and the limit.

use indexmap::IndexSet;
use playbox_pattern::{Flags, compile, glob_to_regex};
use playbox_template::Engine;
use playbox_value::{Diagnostic, Error, Result, Source, Text, Value};

use super::address::{is_address, is_number};
use super::{Host, Inventory};
use crate::config::Strictness;

impl Inventory {
    /// The hosts that a play would run on: those that match and are within the limit.
    pub fn select(&self, pattern: &str) -> Result<Vec<&Host>> {
        self.select_terms(&split(pattern), &self.engine)
    }

    /// As [`Inventory::select`], for a play's rendered `hosts`, which may be a list of patterns.
    /// `engine` warns of what matches nothing.
    pub fn select_value(&self, patterns: &Value, engine: &Engine) -> Result<Vec<&Host>> {
        let mut terms = Vec::new();
        if !patterns.is_none() {
            split_value(patterns, &mut terms)?;
        }
        self.select_terms(&terms, engine)
    }

    /// The hosts that match, whatever the limit.
    pub fn matching(&self, pattern: &str) -> Result<Vec<&Host>> {
        Ok(self.evaluate(&split(pattern), &self.engine)?.iter().filter_map(|name| self.host(name)).collect())
    }

    /// `--limit`. A term `@file` stands for the lines of that file.
    pub fn set_limit(&mut self, pattern: &str) -> Result<()> {
        let mut terms = Vec::new();
        for term in split(pattern) {
            let Some(path) = term.strip_prefix('@') else {
                terms.push(term);
                continue;
            };
            let bytes = self.engine.controller.read(path.as_ref());
            let bytes = bytes.map_err(|error| Error::io("cannot read the limit file", path, &error))?;
            let source = Source::from_bytes(path, bytes, false)?;
            terms.extend(source.text().lines().map(str::trim).filter(|line| !line.is_empty()).map(String::from));
        }
        // An empty `--limit` is no limit, but an empty file must not widen a run to every host.
        self.limit = (!pattern.trim().is_empty()).then_some(terms);
        self.changed();
        Ok(())
    }

    fn select_terms(&self, terms: &[String], engine: &Engine) -> Result<Vec<&Host>> {
        let mut names = self.evaluate(terms, engine)?;
        if let Some(limit) = &self.limit {
            let limited =
                self.cache.limited.get_or_init(|| self.evaluate(limit, &self.engine)).as_ref().map_err(Error::clone)?;
            names.retain(|name| limited.contains(name));
        }
        if let Some(slice) = self.slice {
            names.retain(|name| slice.holds(name));
        }
        Ok(names.iter().filter_map(|name| self.host(name)).collect())
    }

    /// Unions come first, then intersections, then exclusions, in whatever order they are written.
    fn evaluate(&self, terms: &[String], engine: &Engine) -> Result<IndexSet<Text>> {
        // As from `all:!{{ spared }}` with nothing in the variable, which must not mean every host.
        if let Some(sign) = terms.iter().find(|term| matches!(term.as_str(), "!" | "&")) {
            return Err(Error::new(format!("in a host pattern, a name must follow `{sign}`")));
        }
        let mut hosts = IndexSet::new();
        let unions: Vec<_> = terms.iter().filter(|term| !term.starts_with(['&', '!'])).collect();
        if unions.is_empty() && !terms.is_empty() {
            hosts = self.term("all", engine)?;
        }
        for term in unions {
            // A host hides a group of the same name.
            match self.graph.hosts.get(term.as_str()) {
                Some(host) => hosts.extend([host.name.clone()]),
                None => hosts.extend(self.term(term, engine)?),
            }
        }
        for term in terms.iter().filter_map(|term| term.strip_prefix('&')) {
            let kept = self.term(term, engine)?;
            hosts.retain(|host| kept.contains(host));
        }
        let mut excluded = IndexSet::new();
        for term in terms.iter().filter_map(|term| term.strip_prefix('!')) {
            excluded.extend(self.term(term, engine)?);
        }
        hosts.retain(|host| !excluded.contains(host));
        Ok(hosts)
    }

    fn term(&self, term: &str, engine: &Engine) -> Result<IndexSet<Text>> {
        let Some((name, subscript)) = Subscript::split_off(term) else { return self.named(term, engine) };
        let hosts = self.named(name, engine)?;
        let count = hosts.len() as i64;
        let (first, last) = match subscript {
            _ if hosts.is_empty() => return Ok(hosts),
            Subscript::One(index) if !(-count..count).contains(&index) => {
                return Err(Error::new(format!("the pattern `{term}` is out of range: `{name}` has {count} hosts")));
            }
            Subscript::One(index) => (index.rem_euclid(count), index.rem_euclid(count)),
            Subscript::Slice(first, last) => (first, last.unwrap_or(count)),
        };
        Ok((0..).zip(hosts).filter(|(index, _)| (first..=last).contains(index)).map(|(_, host)| host).collect())
    }

    /// The hosts of the groups that a name, a wildcard or a regular expression matches, and the hosts that it matches.
    fn named(&self, pattern: &str, engine: &Engine) -> Result<IndexSet<Text>> {
        let graph = &self.graph;
        let (groups, listed): (Vec<usize>, Vec<usize>) = if pattern.starts_with('~')
            || pattern.contains(['*', '?', '['])
        {
            let invalid = |error| Error::new(format!("the host pattern `{pattern}` is not valid: {error}"));
            let source = pattern.strip_prefix('~').map_or_else(|| glob_to_regex(pattern), String::from);
            let regex = compile(&source, Flags::default()).map_err(invalid)?;
            let positions = |names: &mut dyn Iterator<Item = &Text>| {
                let test =
                    |(index, name): (usize, &Text)| regex.match_start(name.as_str()).map(|found| found.map(|_| index));
                names.enumerate().filter_map(|entry| test(entry).transpose()).collect::<Result<_, _>>().map_err(invalid)
            };
            (positions(&mut graph.groups.keys())?, positions(&mut graph.hosts.keys())?)
        } else {
            let group = graph.groups.get_index_of(pattern);
            let host = graph.hosts.get_index_of(pattern).filter(|_| group.is_none() || pattern.contains('.'));
            (Vec::from_iter(group), Vec::from_iter(host))
        };
        let found = groups.iter().flat_map(|&group| graph.hosts_under(group)).chain(listed);
        let mut hosts: IndexSet<Text> = found.map(|host| graph.hosts[host].name.clone()).collect();
        if hosts.is_empty() {
            hosts.extend(self.host(pattern).map(|localhost| localhost.name.clone()));
        }
        if hosts.is_empty() && groups.is_empty() {
            let message = format!("Could not match supplied host pattern, ignoring: {pattern}");
            match self.settings.host_pattern_mismatch {
                Strictness::Warn => engine.warn(Diagnostic::warning(message)),
                Strictness::Error => return Err(Error::new(format!("no host or group matches `{pattern}`"))),
                Strictness::Ignore => {}
            }
        }
        Ok(hosts)
    }
}

enum Subscript {
    /// From the end if negative.
    One(i64),
    /// Both ends are included.
    Slice(i64, Option<i64>),
}

impl Subscript {
    fn split_off(term: &str) -> Option<(&str, Self)> {
        let (name, inside) = term.strip_suffix(']')?.rsplit_once('[')?;
        let number = |digits: &str| digits.parse().ok().filter(|_| is_number(digits));
        if name.is_empty() || name.starts_with('~') {
            return None;
        }
        if is_number(inside.strip_prefix('-').unwrap_or(inside)) {
            return Some((name, Self::One(inside.parse().ok()?)));
        }
        let (first, last) = inside.split_once([':', '-'])?;
        // Ansible reads `[:2]` as a wildcard, not as a slice.
        let first = number(first)?;
        Some((name, Self::Slice(first, if last.is_empty() { None } else { Some(number(last)?) })))
    }
}

fn split_value(patterns: &Value, terms: &mut Vec<String>) -> Result<()> {
    if let Some(items) = patterns.as_list() {
        return items.iter().try_for_each(|item| split_value(item, terms));
    }
    // Read as text it would match nothing, and the run would pass with nothing done.
    if patterns.as_str().is_none() {
        let kind = patterns.type_name();
        return Err(Error::syntax(format!("Keyword 'hosts' items must be of type 'str', not '{kind}'")));
    }
    terms.extend(split(&patterns.to_str()));
    Ok(())
}

/// Commas separate terms. Without any, colons and spaces do, except in brackets or in an address.
pub(super) fn split(pattern: &str) -> Vec<String> {
    let mut in_brackets = false;
    let has_commas = pattern.contains(',');
    let is_one_address = is_address(pattern.trim_start_matches(['!', '&']));
    let separates = |c: char| {
        in_brackets = c == '[' || in_brackets && c != ']';
        if has_commas { c == ',' } else { !is_one_address && !in_brackets && (c == ':' || c.is_whitespace()) }
    };
    pattern.split(separates).map(str::trim).filter(|term| !term.is_empty()).map(String::from).collect()
}
