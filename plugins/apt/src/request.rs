//! One entry of `name`.

use playbox_sdk::pattern::Pattern;
use playbox_sdk::{Result, fail};

use crate::version;

#[derive(Clone, Copy, PartialEq)]
pub enum Wanted<'a> {
    Any,
    /// A version, which may have wildcards.
    Matching(&'a str),
    AtLeast(&'a str),
}

#[derive(Clone, Copy)]
pub struct Request<'a> {
    /// As the task spelled it.
    pub text: &'a str,
    /// The name, with its architecture if it has one.
    pub package: &'a str,
    pub version: Wanted<'a>,
}

pub fn has_wildcard(text: &str) -> bool {
    text.contains(['*', '?', '['])
}

impl<'a> Request<'a> {
    pub fn parse(text: &'a str) -> Result<Self> {
        let (package, version) = match text.split_once('=') {
            None => (text, Wanted::Any),
            Some((package, version)) => match package.strip_suffix('>') {
                _ if version.is_empty() || version.contains('=') => {
                    fail!(parameter: "name", "invalid package spec: {text}")
                }
                Some(package) => (package, Wanted::AtLeast(version)),
                None => (package, Wanted::Matching(version)),
            },
        };
        if package.is_empty() || text.contains(['\n', '\r']) {
            fail!(parameter: "name", "invalid package spec: {text}");
        }
        Ok(Self { text, package, version })
    }

    pub fn accepts(&self, version: &str) -> Result<bool> {
        match self.version {
            Wanted::Any => Ok(true),
            Wanted::AtLeast(least) => Ok(version::compare(version, least).is_ge()),
            Wanted::Matching(wildcard) if has_wildcard(wildcard) => {
                Pattern::wildcard("name", wildcard).is_found(version.as_bytes())
            }
            Wanted::Matching(exact) => Ok(version == exact),
        }
    }

    /// The same request for each of `packages` that its name matches.
    pub fn expand(&self, packages: &'a [String]) -> Result<Vec<Self>> {
        let matches = Pattern::wildcard("name", self.package).matching(packages)?;
        // As in Ansible, other architectures only match a name that has a colon.
        let matching = packages
            .iter()
            .zip(matches)
            .filter(|(package, matches)| *matches && (self.package.contains(':') || !package.contains(':')));
        Ok(matching.map(|(package, _)| Self { package, ..*self }).collect())
    }
}
