//! Host entries as inventories write them: `web[01:50].example.com:2222`, `[2001:db8::1]:22`.

use std::net::Ipv6Addr;

use playbox_value::{Error, bail};

/// The most hosts that one entry's ranges may stand for, and that an inventory may hold.
pub const MAX_HOSTS: usize = 1_000_000;

/// Splits off a port. Text that isn't an address with a port, such as a bare IPv6 address, stays whole.
pub fn split_port(entry: &str) -> (&str, Option<u16>) {
    let parsed = entry.rsplit_once(':').and_then(|(host, digits)| {
        let port = digits.parse().ok().filter(|_| is_number(digits))?;
        match host.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
            Some(inner) if is_ipv6(inner) || is_name(inner) => Some((inner, Some(port))),
            _ => is_name(host).then_some((host, Some(port))),
        }
    });
    parsed.unwrap_or((entry, None))
}

/// Whether this is one host, perhaps with ranges and a port, so that its colons don't separate patterns.
pub(super) fn is_address(entry: &str) -> bool {
    let (host, _) = split_port(entry);
    is_name(host) || is_ipv6(host)
}

pub(super) fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

fn is_name(text: &str) -> bool {
    without_ranges(text).is_some_and(|name| {
        let is_label = |label: &str| {
            !label.is_empty()
                && !label.starts_with('-')
                && !label.ends_with(['-', '_'])
                && label.chars().all(|c| c.is_alphanumeric() || matches!(c, '_' | '-'))
        };
        name.split('.').all(is_label)
    })
}

fn is_ipv6(text: &str) -> bool {
    without_ranges(text).is_some_and(|address| address.parse::<Ipv6Addr>().is_ok())
}

/// The text with a digit in place of each range, or `None` if some brackets hold something else.
fn without_ranges(text: &str) -> Option<String> {
    let mut plain = String::new();
    let mut rest = text;
    while let Some((head, tail)) = rest.split_once('[') {
        let (range, tail) = tail.split_once(']')?;
        let bounds: Vec<_> = range.split(':').collect();
        let is_bound = |bound: &&str| !bound.is_empty() && bound.chars().all(|c| c.is_ascii_alphanumeric());
        if !(2..=3).contains(&bounds.len()) || !bounds.iter().all(is_bound) {
            return None;
        }
        plain.extend([head, "0"]);
        rest = tail;
    }
    Some(plain + rest)
}

/// The names that an entry stands for, the last range turning fastest, and its port.
pub(super) fn expand(entry: &str) -> Result<(Vec<String>, Option<u16>), Error> {
    let (mut rest, port) = split_port(entry);
    if rest.len() > 1024 {
        bail!("a host's name can have at most 1024 bytes");
    }
    let mut parts = Vec::new();
    let mut count = 1usize;
    while let Some((head, tail)) = rest.split_once('[') {
        let (text, tail) =
            tail.split_once(']').ok_or_else(|| Error::new(format!("the range in `{entry}` has no closing `]`")))?;
        let range = Range::parse(text).map_err(|reason| Error::new(format!("the range `[{text}]` {reason}")))?;
        count = count.saturating_mul(range.len());
        parts.push((head, range));
        rest = tail;
    }
    if count > MAX_HOSTS {
        bail!("`{entry}` stands for more than {MAX_HOSTS} hosts");
    }
    let name = |number: usize| {
        let mut name = String::new();
        let mut period = count;
        for (head, range) in &parts {
            period /= range.len();
            name.extend([head, &*range.nth(number / period % range.len())]);
        }
        name + rest
    };
    Ok(((0..count).map(name).collect(), port))
}

const LETTERS: &str = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";

struct Range {
    first: usize,
    last: usize,
    step: usize,
    /// The least number of digits, or `None` for positions in `LETTERS`.
    width: Option<usize>,
}

impl Range {
    fn parse(text: &str) -> Result<Self, &'static str> {
        let (first, last, step) = match text.split(':').collect::<Vec<_>>()[..] {
            [first, last] => (first, last, "1"),
            [first, last, step] => (first, last, step),
            _ => return Err("must be `[first:last]` or `[first:last:step]`"),
        };
        let first = if first.is_empty() { "0" } else { first };
        let step = step.parse().ok().filter(|step| *step > 0).ok_or("needs a step of 1 or more")?;
        let letter = |bound: &str| LETTERS.find(bound).filter(|_| bound.len() == 1);
        if let (Some(first), Some(last)) = (letter(first), letter(last)) {
            return if first > last { Err("runs backwards") } else { Ok(Self { first, last, step, width: None }) };
        }
        let padded = first.len() > 1 && first.starts_with('0');
        if padded && first.len() != last.len() {
            return Err("must have as many digits in its last number as in its first");
        }
        let width = Some(if padded { first.len() } else { 0 });
        match (first.parse(), last.parse()) {
            (Ok(first), Ok(last)) if first > last => Err("runs backwards"),
            (Ok(first), Ok(last)) => Ok(Self { first, last, step, width }),
            _ => Err("must run from a number to a number, or from a letter to a letter"),
        }
    }

    fn len(&self) -> usize {
        ((self.last - self.first) / self.step).saturating_add(1)
    }

    fn nth(&self, index: usize) -> String {
        let value = self.first + index * self.step;
        match self.width {
            Some(width) => format!("{value:0width$}"),
            None => LETTERS[value..=value].to_owned(),
        }
    }
}
