//! The conditions of requirements (PEP 508), answered for the sandbox's interpreter.

use pep440_rs::{Version, VersionSpecifier};

use super::requirement::normalized;

pub const PYTHON: [u64; 3] = [3, 14, 0];

/// They are the same on every controller, so that a lock is too.
const VARIABLES: [(&str, &str); 11] = [
    ("implementation_name", "cpython"),
    ("implementation_version", "3.14.0"),
    ("os_name", "posix"),
    ("platform_machine", "x86_64"),
    ("platform_python_implementation", "CPython"),
    ("platform_release", ""),
    ("platform_system", "Linux"),
    ("platform_version", ""),
    ("python_full_version", "3.14.0"),
    ("python_version", "3.14"),
    ("sys_platform", "linux"),
];

const OPERATORS: [&str; 9] = ["===", "==", "!=", "<=", ">=", "~=", "<", ">", "in"];

const DEEPEST: usize = 32;

/// `None` if it is malformed.
pub fn holds(marker: &str, extra: &str) -> Option<bool> {
    let mut reader = Reader { rest: marker, extra };
    reader.alternatives(0).filter(|_| reader.rest.trim().is_empty())
}

struct Reader<'a> {
    rest: &'a str,
    extra: &'a str,
}

impl<'a> Reader<'a> {
    fn takes(&mut self, word: &str) -> bool {
        self.rest.trim_start().strip_prefix(word).map(|rest| self.rest = rest).is_some()
    }

    fn alternatives(&mut self, depth: usize) -> Option<bool> {
        let mut any = false;
        loop {
            let mut all = self.condition(depth)?;
            while self.takes("and") {
                all &= self.condition(depth)?;
            }
            any |= all;
            if !self.takes("or") {
                return Some(any);
            }
        }
    }

    fn condition(&mut self, depth: usize) -> Option<bool> {
        if depth < DEEPEST && self.takes("(") {
            return self.alternatives(depth + 1).filter(|_| self.takes(")"));
        }
        let (left, is_left_extra) = self.value()?;
        let is_negated = self.takes("not");
        let operator = OPERATORS.into_iter().find(|operator| self.takes(operator))?;
        let (right, is_right_extra) = self.value()?;
        let holds = match is_left_extra || is_right_extra {
            true => compare(&normalized(left), operator, &normalized(right)),
            false => compare(left, operator, right),
        };
        Some(holds != is_negated)
    }

    /// With whether it is the variable `extra`.
    fn value(&mut self) -> Option<(&'a str, bool)> {
        if let Some(quote) = ["'", "\""].into_iter().find(|quote| self.takes(quote)) {
            let (text, rest) = self.rest.split_once(quote)?;
            self.rest = rest;
            return Some((text, false));
        }
        if self.takes("extra") {
            return Some((self.extra, true));
        }
        VARIABLES.into_iter().find(|(name, _)| self.takes(name)).map(|(_, value)| (value, false))
    }
}

fn compare(left: &str, operator: &str, right: &str) -> bool {
    if let (Ok(version), Ok(bound)) =
        (left.parse::<Version>(), format!("{operator}{right}").parse::<VersionSpecifier>())
    {
        return bound.contains(&version);
    }
    match operator {
        "in" => right.contains(left),
        "!=" => left != right,
        "<" | ">" => false,
        _ => left == right,
    }
}
