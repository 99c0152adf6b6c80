//! Keeps secrets out of the output. Values are masked before they are put into a line or serialised,
//! so the names of hosts and tasks, and the syntax around the values, are never touched.

mod reading;
mod secrets;
mod shape;
mod urls;
mod vaults;
mod watchful;

use std::borrow::Cow;
use std::collections::HashSet;
use std::ops::Range;
use std::sync::{LazyLock, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

use playbox_runner::events::HostResult;
use playbox_template::is_password_variable;
use playbox_value::{Map, Value};
use sha2::{Digest, Sha256};

use secrets::Secrets;
use shape::Shape;
pub use watchful::Watchful;

pub const MASK: &str = "********";

const LONGEST_HOST_NAME: usize = 253;

/// Apart from the console, so that the audit log can be masked while that is held.
static KNOWN: LazyLock<RwLock<Known>> = LazyLock::new(RwLock::default);

#[derive(Default)]
struct Known {
    secrets: Secrets,
    /// Those that only the passwords of a policy's operator open.
    operators: Secrets,
    /// Every recap shows these, so masking one elsewhere would only point it out.
    hosts: HashSet<String>,
    /// A vault that is copied is opened once for each host.
    opened: HashSet<[u8; 32]>,
}

fn known() -> RwLockReadGuard<'static, Known> {
    KNOWN.read().unwrap_or_else(PoisonError::into_inner)
}

fn known_mut() -> RwLockWriteGuard<'static, Known> {
    KNOWN.write().unwrap_or_else(PoisonError::into_inner)
}

/// Masks this text in all that is shown or logged from now on.
pub fn hide(secret: &str) {
    if !known().secrets.is_whole(secret) {
        known_mut().secrets.add(secret);
    }
}

/// Masks what a vault holds.
pub fn hide_vault(plain: &[u8], is_operators: bool) {
    let digest = Sha256::new_with_prefix([u8::from(is_operators)]).chain_update(plain).finalize().into();
    let known = &mut *known_mut();
    if known.opened.insert(digest) {
        vaults::note(plain, &mut known.secrets);
        if is_operators {
            vaults::note(plain, &mut known.operators);
        }
    }
}

/// Keeps these from being masked, also inside a value.
pub fn note_hosts<'a>(names: impl IntoIterator<Item = &'a str>) {
    known_mut().hosts.extend(names.into_iter().map(str::to_owned));
}

/// One text that a host, a module or a variable gave.
pub fn mask(text: &str) -> String {
    Masker::of(&known()).text(text).into_owned()
}

/// Text that the user wrote in the clear, where an ordinary word is only that, even if a vault has it too.
pub fn mask_written(text: &str) -> String {
    Masker::of(&known()).for_written().text(text).into_owned()
}

/// A question or a notice. That of `pause` starts with its task's name, on a line of its own.
pub fn mask_notice(text: &str) -> String {
    match text.split_once("]\n").filter(|(name, _)| name.starts_with('[') && !name.contains('\n')) {
        Some((name, rest)) => format!("{name}]\n{}", mask(rest)),
        None => mask(text),
    }
}

/// The lines of one text, without their ends. A secret may span several.
pub fn mask_lines<'a>(lines: &[&'a str]) -> Vec<Cow<'a, str>> {
    Masker::of(&known()).lines(lines)
}

pub fn mask_value(value: &Value) -> Value {
    Masker::of(&known()).value(value)
}

/// What is shown of a result. The names of its fields come from the module or the playbook.
pub fn mask_result(result: &HostResult) -> Value {
    let known = known();
    let masker = Masker::of(&known);
    masker.map(&result.shown(), masker.for_written())
}

/// `host`, or `host(address)`.
pub fn mask_delegate(delegate: &str) -> String {
    match delegate.strip_suffix(')').and_then(|rest| rest.split_once('(')) {
        Some((host, address)) => format!("{host}({})", mask(address)),
        None => delegate.to_owned(),
    }
}

/// For the commands that print data. They show what the user's own passwords open, but not the operator's.
pub fn withhold(value: &Value) -> Value {
    let known = known();
    if known.operators.is_empty() {
        return value.clone();
    }
    Masker { secrets: &known.operators, masks_logins: false, ..Masker::of(&known) }.value(value)
}

#[derive(Clone, Copy)]
struct Masker<'a> {
    secrets: &'a Secrets,
    hosts: &'a HashSet<String>,
    /// Passwords that are known by their place: in a URL, or under a connection variable's name.
    masks_logins: bool,
    masks_words: bool,
    /// More lines may follow, with the rest of a secret.
    may_go_on: bool,
}

impl<'a> Masker<'a> {
    fn of(known: &'a Known) -> Self {
        Self { secrets: &known.secrets, hosts: &known.hosts, masks_logins: true, masks_words: true, may_go_on: false }
    }

    fn for_written(self) -> Self {
        Self { masks_words: false, ..self }
    }

    fn value(self, value: &Value) -> Value {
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

    fn map(self, map: &Map, for_keys: Self) -> Value {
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

    fn text<'t>(self, text: &'t str) -> Cow<'t, str> {
        if self.is_whole(text) { MASK.to_owned().into() } else { cover(text, 0, &self.places(text)) }
    }

    fn lines<'t>(self, lines: &[&'t str]) -> Vec<Cow<'t, str>> {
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
