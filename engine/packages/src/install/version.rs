//! Collections' versions and ranges of them, and the looser order of roles' tags.

use std::cmp::Ordering;
use std::fmt;

use playbox_value::{Error, Result};
pub use semver::Version;

/// Each operator, and how a version that it admits may compare with its bound.
const OPERATORS: [(&str, &[Ordering]); 8] = [
    (">=", &[Ordering::Greater, Ordering::Equal]),
    ("<=", &[Ordering::Less, Ordering::Equal]),
    ("==", &[Ordering::Equal]),
    ("!=", &[Ordering::Less, Ordering::Greater]),
    (">", &[Ordering::Greater]),
    ("<", &[Ordering::Less]),
    ("=", &[Ordering::Equal]),
    ("", &[Ordering::Equal]),
];

/// A semantic version, of which the minor and patch numbers may be left out.
pub fn parse(text: &str) -> Option<Version> {
    ["", ".0", ".0.0"].iter().find_map(|padding| Version::parse(&format!("{}{padding}", text.trim())).ok())
}

/// Bounds such as `>=1.0.0,<2.0.0`, all of which must hold.
#[derive(Clone, Debug)]
pub struct Range {
    text: String,
    bounds: Vec<(&'static [Ordering], Version)>,
}

impl Range {
    pub fn parse(text: &str) -> Result<Range> {
        let bound = |written: &str| {
            let bound =
                OPERATORS.iter().find_map(|(sign, admitted)| Some((*admitted, parse(written.strip_prefix(sign)?)?)));
            bound.ok_or_else(|| {
                Error::new(format!("`{text}` is not a range of versions"))
                    .with_hint("write it as `1.2.3`, `>=1.0.0,<2.0.0` or `*`")
            })
        };
        let written = text.split(',').map(str::trim).filter(|bound| !matches!(*bound, "" | "*"));
        Ok(Range { text: text.to_owned(), bounds: written.map(bound).collect::<Result<_>>()? })
    }

    pub fn admits(&self, version: &Version) -> bool {
        self.bounds.iter().all(|(admitted, bound)| admitted.contains(&version.cmp_precedence(bound)))
    }

    /// Whether this names one version, which may then be a pre-release.
    pub fn is_exact(&self) -> bool {
        self.bounds.iter().any(|(admitted, _)| **admitted == [Ordering::Equal])
    }
}

impl fmt::Display for Range {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

/// What a role's tag sorts by: the numbers in it, so that `v1.10` is after `1.9`.
pub fn tag_order(tag: &str) -> Vec<u64> {
    tag.split(|letter: char| !letter.is_ascii_digit()).filter_map(|number| number.parse().ok()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_bound_of_a_range_must_hold() {
        for (range, version, expected) in [
            ("*", "0.0.1", true),
            ("1.2.0", "1.2.0+build", true),
            ("==1.2", "1.2.1", false),
            (">=1.9.0, <2", "1.10.0", true),
            (">=1.9.0,<2,!=1.10.0", "1.10.0", false),
            (">1.0.0", "1.0.0", false),
            ("<=1.0.0", "1.0.0-rc.1", true),
        ] {
            assert_eq!(Range::parse(range).unwrap().admits(&parse(version).unwrap()), expected, "{version} in {range}");
        }
        assert!(Range::parse("~=1.2").is_err() && Range::parse("latest").is_err());
    }
}
