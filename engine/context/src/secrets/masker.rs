//! Puts masks over the secrets in values and texts.

use std::borrow::Cow;
use std::collections::HashSet;
use std::ops::Range;

use playbox_value::{Map, Value};

use super::set::SecretSet;
use super::shape::Shape;
use super::{MASK, is_password_variable, urls};

const LONGEST_HOST_NAME: usize = 253;

#[derive(Clone, Copy)]
pub struct Masker<'a> {
    pub secrets: &'a SecretSet,
    pub hosts: &'a HashSet<String>,
    /// Passwords that are known by their place: in a URL, or under a connection variable's name.
    pub masks_logins: bool,
    pub masks_words: bool,
    /// More lines may follow, with the rest of a secret.
    pub may_go_on: bool,
}

impl<'a> Masker<'a> {
    pub fn new(secrets: &'a SecretSet, hosts: &'a HashSet<String>) -> Self {
        Self { secrets, hosts, masks_logins: true, masks_words: true, may_go_on: false }
    }

    pub fn for_written(self) -> Self {
        Self { masks_words: false, ..self }
    }

    pub fn value(self, value: &Value) -> Value {
        let text = match value {
            Value::None | Value::Bool(_) | Value::Vault(_) => return value.clone(),
            Value::List(items) => return self.items(items).into_iter().collect(),
            Value::Tuple(items) => return Value::tuple(self.items(items)),
            Value::Map(_) | Value::Lazy(_) => return self.map(&value.to_map().unwrap_or_default(), self),
            Value::Bytes(bytes) => playbox_spelling::text(bytes),
            _ => value.to_str(),
        };
        changed(value, self.text(&text))
    }

    /// Strings in a row may be the lines of one text, as in `stdout_lines`.
    fn items(self, items: &[Value]) -> Vec<Value> {
        match items.iter().map(Value::as_str).collect::<Option<Vec<_>>>() {
            Some(lines) => items.iter().zip(self.lines(&lines)).map(|(item, line)| changed(item, line)).collect(),
            None => items.iter().map(|item| self.value(item)).collect(),
        }
    }

    pub fn map(self, map: &Map, for_keys: Self) -> Value {
        let (mut masked, mut repeats) = (Map::new(), 1);
        for (key, value) in map {
            let is_password = self.masks_logins && key.as_str().is_some_and(is_password_variable) && value.is_truthy();
            let mut key = for_keys.value(key);
            // Two secrets look alike once they are masked, and neither entry may be lost.
            if masked.get_value(&key).is_some() {
                repeats += 1;
                key = format!("{key} ({repeats})").into();
            }
            masked.insert(key, if is_password { MASK.into() } else { self.value(value) });
        }
        Value::Map(masked)
    }

    pub fn text<'t>(self, text: &'t str) -> Cow<'t, str> {
        if self.is_whole(text) { MASK.to_owned().into() } else { cover(text, 0, &self.places(text)) }
    }

    pub fn lines<'t>(self, lines: &[&'t str]) -> Vec<Cow<'t, str>> {
        let (places, mut start) = (self.places(&lines.join("\n")), 0);
        let mask = |line: &&'t str| {
            let (at, rest) = (start, &places[places.partition_point(|place| place.end <= start)..]);
            start += line.len() + 1;
            if self.is_whole(line) { MASK.to_owned().into() } else { cover(line, at, rest) }
        };
        lines.iter().map(mask).collect()
    }

    /// However short a secret is, it is masked where it is the whole value.
    fn is_whole(self, text: &str) -> bool {
        self.masks_words && self.secrets.is_whole(text) && !self.hosts.contains(text.trim())
    }

    /// In order, and apart from each other.
    fn places(self, text: &str) -> Vec<Range<usize>> {
        let wanted: fn(Shape) -> bool = if self.masks_words { |_| true } else { |shape| !shape.is_ordinary() };
        let mut places = self.secrets.find(text, wanted);
        places.extend(self.may_go_on.then(|| self.secrets.find_begun(text)).flatten());
        places.retain(|place| !self.is_in_host_name(text, place));
        places.extend(urls::credentials(text).filter(|_| self.masks_logins));
        places.sort_unstable_by_key(|place| place.start);
        places.dedup_by(|next, kept| {
            let touches = next.start <= kept.end;
            kept.end = if touches { kept.end.max(next.end) } else { kept.end };
            touches
        });
        places
    }

    fn is_in_host_name(self, text: &str, place: &Range<usize>) -> bool {
        let is_part = |byte: &u8| byte.is_ascii_alphanumeric() || b"-_.".contains(byte);
        let before = text[..place.start].bytes().rev().take(LONGEST_HOST_NAME).take_while(is_part).count();
        let after = text[place.end..].bytes().take(LONGEST_HOST_NAME).take_while(is_part).count();
        self.hosts.contains(text[place.start - before..place.end + after].trim_end_matches('.'))
    }
}

fn changed(value: &Value, masked: Cow<'_, str>) -> Value {
    match masked {
        Cow::Borrowed(_) => value.clone(),
        Cow::Owned(masked) => masked.into(),
    }
}

/// Puts a mask over each of the `places` of a longer text, in which this one starts at `offset`.
fn cover<'t>(text: &'t str, offset: usize, places: &[Range<usize>]) -> Cow<'t, str> {
    let (mut masked, mut copied) = (String::new(), 0);
    for place in places.iter().take_while(|place| place.start < offset + text.len()) {
        masked.extend([&text[copied..place.start.saturating_sub(offset)], MASK]);
        copied = text.len().min(place.end - offset);
    }
    if copied == 0 { text.into() } else { (masked + &text[copied..]).into() }
}
