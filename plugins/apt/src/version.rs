//! The order of Debian versions, as `deb-version(7)` defines it.

use std::cmp::Ordering;

pub fn compare(left: &str, right: &str) -> Ordering {
    let parts = split(left).into_iter().zip(split(right));
    parts.map(|(left, right)| compare_part(left, right)).find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
}

/// The epoch, the upstream version and the revision.
fn split(version: &str) -> [&str; 3] {
    let (epoch, rest) = version.split_once(':').unwrap_or(("", version));
    let (upstream, revision) = rest.rsplit_once('-').unwrap_or((rest, ""));
    [epoch, upstream, revision]
}

fn compare_part<'a>(mut left: &'a str, mut right: &'a str) -> Ordering {
    while !left.is_empty() || !right.is_empty() {
        let text = weights(take(&mut left, false)).cmp(weights(take(&mut right, false)));
        let [left, right] = [&mut left, &mut right].map(|rest| take(rest, true).trim_start_matches('0'));
        let order = text.then(left.len().cmp(&right.len())).then(left.cmp(right));
        if order.is_ne() {
            return order;
        }
    }
    Ordering::Equal
}

/// Takes the leading run of digits, or of other characters.
fn take<'a>(text: &mut &'a str, digits: bool) -> &'a str {
    let end = text.find(|character: char| character.is_ascii_digit() != digits).unwrap_or(text.len());
    let run;
    (run, *text) = text.split_at(end);
    run
}

/// A tilde sorts before the end of the text, and letters before other characters.
fn weights(text: &str) -> impl Iterator<Item = i32> {
    let weight = |byte: u8| match byte {
        b'~' => -1,
        _ if byte.is_ascii_alphabetic() => i32::from(byte),
        _ => i32::from(byte) + 256,
    };
    text.bytes().map(weight).chain([0])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_are_in_debian_order() {
        let ascending = "0.9 1.0~~ 1.0~~a 1.0~ 1.0~rc1 1.0 1.0-1~bpo 1.0-1 1.0-1+deb12u1 1.0-2 1.0-10 1.0a 1.0+git 1.0-1-1 \
                         1.0.0 1.2 1.10 99999999999999999999999 1:0.1 2:0 10:0";
        let versions: Vec<&str> = ascending.split(' ').collect();
        for (index, left) in versions.iter().enumerate() {
            for (other, right) in versions.iter().enumerate() {
                assert_eq!(compare(left, right), index.cmp(&other), "{left} and {right}");
            }
        }
        assert_eq!(compare("0:1.01-0", "1.1"), Ordering::Equal);
    }
}
