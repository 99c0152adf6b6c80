//! The order of RPM versions, as `rpm-version(7)` defines it.

use std::cmp::Ordering;

/// Compares `[epoch:]version[-release]`. What `wanted` leaves out is not compared.
pub fn compare(installed: &str, wanted: &str) -> Ordering {
    let pairs = split(installed).into_iter().zip(split(wanted));
    let mut orders = pairs.filter_map(|(installed, wanted)| Some(segments(installed?).cmp(segments(wanted?))));
    orders.find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
}

fn split(text: &str) -> [Option<&str>; 3] {
    let (epoch, rest) = text.split_once(':').map_or((None, text), |(epoch, rest)| (Some(epoch), rest));
    let (version, release) = rest.split_once('-').map_or((rest, None), |(version, release)| (version, Some(release)));
    [epoch, Some(version), release]
}

/// In ascending order.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Segment<'a> {
    Tilde,
    End,
    Caret,
    Letters(&'a str),
    /// Its length without leading zeros, and its digits.
    Number(usize, &'a str),
}

fn segments(mut rest: &str) -> impl Iterator<Item = Segment<'_>> {
    let next = move || {
        rest =
            rest.trim_start_matches(|character: char| !character.is_ascii_alphanumeric() && !"~^".contains(character));
        let first = rest.chars().next()?;
        let belongs =
            |character: char| character.is_ascii_alphanumeric() && character.is_ascii_digit() == first.is_ascii_digit();
        let length = if belongs(first) { rest.find(|character| !belongs(character)).unwrap_or(rest.len()) } else { 1 };
        let run;
        (run, rest) = rest.split_at(length);
        Some(match first {
            '~' => Segment::Tilde,
            '^' => Segment::Caret,
            '0'..='9' => Segment::Number(run.trim_start_matches('0').len(), run.trim_start_matches('0')),
            _ => Segment::Letters(run),
        })
    };
    std::iter::from_fn(next).chain([Segment::End])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_are_in_rpm_order() {
        let versions =
            ["1.0~~", "1.0~rc1", "1.0", "1.0^git", "1.0a", "1.0.0", "1.2", "1.10", "99999999999999999999999"];
        for (index, left) in versions.iter().enumerate() {
            for (other, right) in versions.iter().enumerate() {
                assert_eq!(compare(left, right), index.cmp(&other), "{left} and {right}");
            }
        }
        assert_eq!([compare("1:1.01-3", "1.1"), compare("1:1-3", "0:2-3")], [Ordering::Equal, Ordering::Greater]);
    }
}
