//! A requirement on a Python library, as pip writes it (PEP 508).

use std::collections::BTreeSet;
use std::fmt;

use pep440_rs::VersionSpecifiers;
use playbox_value::{Error, Result};

use super::marker;

#[derive(Clone)]
pub struct Requirement {
    /// As [`normalized`] gives it.
    pub name: String,
    pub extras: BTreeSet<String>,
    pub range: VersionSpecifiers,
    marker: Option<String>,
}

impl Requirement {
    pub fn parse(text: &str) -> Result<Self> {
        let malformed = || {
            Error::new(format!("`{}` is not a library's name and versions", crate::install::without_credentials(text)))
                .with_hint("write it as `NAME` or `NAME>=1.2,<2`. Libraries come from an index, not from an address")
        };
        let (head, marker) = text.split_once(';').map_or((text, None), |(head, marker)| (head, Some(marker)));
        let head = head.trim();
        let is_in_name = |letter: char| letter.is_ascii_alphanumeric() || "-_.".contains(letter);
        let (name, rest) = head.split_at(head.find(|letter| !is_in_name(letter)).unwrap_or(head.len()));
        let (extras, range) = match rest.trim_start().strip_prefix('[') {
            Some(rest) => rest.split_once(']').ok_or_else(malformed)?,
            None => ("", rest),
        };
        let range = range.trim_matches([' ', '\t', '(', ')', ',']).parse().map_err(|_| malformed())?;
        if !name.starts_with(|letter: char| letter.is_ascii_alphanumeric())
            || marker.is_some_and(|marker| marker::holds(marker, "").is_none())
        {
            return Err(malformed());
        }
        let extras = extras.split(',').map(str::trim).filter(|extra| !extra.is_empty()).map(normalized).collect();
        Ok(Self { name: normalized(name), extras, range, marker: marker.map(str::to_owned) })
    }

    pub fn any(name: &str) -> Self {
        Self { name: name.into(), extras: BTreeSet::new(), range: VersionSpecifiers::empty(), marker: None }
    }

    /// Whether it holds in the sandbox, for a library of which `extra` is wanted. An empty one is the library itself.
    pub fn applies(&self, extra: &str) -> bool {
        self.marker.as_ref().is_none_or(|marker| marker::holds(marker, extra) == Some(true))
    }
}

impl fmt::Display for Requirement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.name, self.range)
    }
}

/// The one spelling of a name (PEP 503).
pub fn normalized(name: &str) -> String {
    let words: Vec<_> = name.split(['-', '_', '.']).filter(|word| !word.is_empty()).collect();
    words.join("-").to_ascii_lowercase()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn requirements_are_read_as_pip_reads_them() {
        for (text, expected, applies) in [
            ("PyMySQL", "pymysql", true),
            ("ruamel.yaml [Jinja2] >= 0.17", "ruamel-yaml>=0.17", true),
            ("six (<2)", "six<2", true),
            ("a; python_version < '3.9'", "a", false),
            ("a; python_version >= \"3.9\" and (os_name == 'nt' or 'linux' in sys_platform)", "a", true),
            ("a; os_name == 'posix' or os_name == 'nt' and extra == 'b'", "a", true),
            ("a; platform_system not in 'Linux Darwin'", "a", false),
            ("a; '3.10' < python_version and python_full_version == '3.14.*'", "a", true),
            ("a; extra == 'socks'", "a", false),
        ] {
            let requirement = Requirement::parse(text).unwrap();
            assert_eq!((requirement.to_string().as_str(), requirement.applies("")), (expected, applies), "{text}");
        }
        assert!(Requirement::parse("a; extra == 'Use_Socks'").unwrap().applies("use-socks"));
        for text in ["", "-e .", "a @ https://example.com/a.whl", "a[b", "a==", "a; colour == 'red'", "a; (extra"] {
            assert!(Requirement::parse(text).is_err(), "{text}");
        }
    }
}
