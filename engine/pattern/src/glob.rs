//! Shell-style wildcards, as Python's `fnmatch` reads them.

use crate::{Flags, compile, escape};

/// `fnmatch.translate`: a pattern that matches from the start of a name to its end. `*` crosses slashes.
pub fn glob_to_regex(glob: &str) -> String {
    let characters: Vec<char> = glob.chars().collect();
    let mut regex = String::from("(?s:");
    let mut rest = characters.as_slice();
    while let [first, tail @ ..] = rest {
        rest = tail;
        match first {
            '*' if tail.first() == Some(&'*') => {}
            '*' => regex.push_str(".*"),
            '?' => regex.push('.'),
            '[' if let Some(end) = set_end(tail) => {
                regex.push_str(&set_to_regex(&tail[..end]));
                rest = &tail[end + 1..];
            }
            other => regex.push_str(&escaped(*other)),
        }
    }
    regex + r")\Z"
}

/// `fnmatch.fnmatchcase`.
pub fn fnmatch(glob: &str, name: &str) -> bool {
    if !glob.contains(['*', '?', '[']) {
        return glob == name;
    }
    // The translation is always valid and never backtracks.
    compile(&glob_to_regex(glob), Flags::default())
        .is_ok_and(|pattern| matches!(pattern.match_start(name), Ok(Some(_))))
}

fn escaped(character: char) -> String {
    escape(character.encode_utf8(&mut [0; 4]))
}

/// A `]` that comes first in a set is a member of it.
fn set_end(set: &[char]) -> Option<usize> {
    let skipped = usize::from(set.first() == Some(&'!')) + 1;
    Some(skipped + set.get(skipped..)?.iter().position(|&character| character == ']')?)
}

fn set_to_regex(set: &[char]) -> String {
    let (negated, mut rest) = set.strip_prefix(&['!']).map_or((false, set), |rest| (true, rest));
    let mut members = String::new();
    loop {
        rest = match rest {
            [low, '-', high, tail @ ..] => {
                if low <= high {
                    members += &format!("{}-{}", escaped(*low), escaped(*high));
                }
                tail
            }
            [member, tail @ ..] => {
                members += &escaped(*member);
                tail
            }
            [] => break,
        };
    }
    match (negated, members.is_empty()) {
        (false, true) => r"[^\s\S]".into(),
        (true, true) => ".".into(),
        (false, false) => format!("[{members}]"),
        (true, false) => format!("[^{members}]"),
    }
}
