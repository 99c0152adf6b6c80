//! Makes text safe to show: secrets are masked, and control characters cannot drive the terminal.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::fmt::Write;
use std::sync::{LazyLock, PoisonError, RwLock};

/// Anything shorter would be found all over the output, which would give it away.
const SHORTEST_SECRET: usize = 4;

const MASK: &str = "********";

/// Apart from the console, so that the audit log can be masked while that is held.
static SECRETS: LazyLock<RwLock<Secrets>> = LazyLock::new(RwLock::default);

/// Masks this text in all that is shown or logged from now on.
pub fn hide(secret: &str) {
    // Masking one of JSON's own words would break it, and hide nothing.
    if !["true", "false", "null"].contains(&secret.trim()) {
        SECRETS.write().unwrap_or_else(PoisonError::into_inner).add(secret);
    }
}

/// Whether some secret can be recognised only as a whole value, before it is put into a line.
pub fn has_short_secret() -> bool {
    !SECRETS.read().unwrap_or_else(PoisonError::into_inner).short.is_empty()
}

pub fn masked(text: &str) -> Cow<'_, str> {
    mask_urls(SECRETS.read().unwrap_or_else(PoisonError::into_inner).mask(text))
}

pub fn mask(text: &str) -> String {
    masked(text).into_owned()
}

/// Masks the password in each URL and, for HTTP, a user without one, which is how tokens are given.
fn mask_urls(text: Cow<'_, str>) -> Cow<'_, str> {
    let (mut masked, mut copied) = (String::new(), 0);
    for (at, separator) in text.match_indices("://") {
        let start = at + separator.len();
        let authority = text[start..].split(|c: char| c.is_whitespace() || "/?#\"\\<>`".contains(c)).next();
        let Some((credentials, _)) = authority.and_then(|authority| authority.rsplit_once('@')) else { continue };
        let kept = match credentials.split_once(':') {
            Some((user, password)) if !["", "x-oauth-basic"].contains(&password) => user.len() + 1,
            _ if text[..at].ends_with("http") || text[..at].ends_with("https") => 0,
            _ => continue,
        };
        masked.extend([&text[copied..start + kept], MASK]);
        copied = start + credentials.len();
    }
    if copied == 0 { text } else { (masked + &text[copied..]).into() }
}

/// Secrets by their first bytes, so that masking costs the same however many there are.
#[derive(Default)]
struct Secrets {
    by_start: HashMap<[u8; SHORTEST_SECRET], Vec<String>>,
    /// These are masked only where they are a whole value.
    short: HashSet<String>,
}

impl Secrets {
    fn add(&mut self, secret: &str) {
        // A small number is too often an exit code or a count.
        if secret.len() < SHORTEST_SECRET && secret.contains(char::is_alphabetic) {
            self.short.insert(secret.to_owned());
        }
        let quoted = serde_json::Value::from(secret).to_string();
        // It may be printed inside JSON, or a line at a time in a diff or a YAML block.
        for form in [secret, &quoted[1..quoted.len() - 1]].into_iter().chain(secret.split(['\n', '\r']).map(str::trim))
        {
            let Some(start) = form.as_bytes().first_chunk() else { continue };
            let known = self.by_start.entry(*start).or_default();
            if !known.iter().any(|known| known == form) {
                known.push(form.to_owned());
            }
        }
    }

    fn mask<'a>(&self, text: &'a str) -> Cow<'a, str> {
        if self.short.contains(text) {
            return MASK.to_owned().into();
        } else if self.by_start.is_empty() {
            return text.into();
        }
        let (mut masked, mut copied) = (String::new(), 0);
        for (at, _) in text.char_indices() {
            let candidates = text.as_bytes()[at..].first_chunk().and_then(|start| self.by_start.get(start));
            let found = candidates.into_iter().flatten().filter(|secret| text[at..].starts_with(*secret));
            if let Some(length) = found.map(String::len).max() {
                if at >= copied {
                    masked.extend([&text[copied..at], MASK]);
                }
                copied = copied.max(at + length);
            }
        }
        if copied == 0 { text.into() } else { (masked + &text[copied..]).into() }
    }
}

/// Spells control characters as JSON does, which keeps JSON valid. Line ends and tabs pass.
pub fn escape_controls(text: Cow<'_, str>) -> Cow<'_, str> {
    let is_dangerous =
        |(at, c): (usize, char)| c.is_control() && !matches!(c, '\n' | '\t') && !text[at..].starts_with("\r\n");
    if !text.char_indices().any(is_dangerous) {
        return text;
    }
    let mut escaped = String::with_capacity(text.len() + 16);
    for (at, c) in text.char_indices() {
        if is_dangerous((at, c)) {
            let _ = write!(escaped, "\\u{:04x}", u32::from(c));
        } else {
            escaped.push(c);
        }
    }
    escaped.into()
}
