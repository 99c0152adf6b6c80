//! Makes text safe to show: secrets are masked, and control characters cannot drive the terminal.

use std::borrow::Cow;
use std::collections::HashMap;
use std::fmt::Write;

/// Anything shorter would be found all over the output, which would give it away.
const SHORTEST_SECRET: usize = 4;

/// Secrets by their first bytes, so that masking costs the same however many there are.
#[derive(Default)]
pub struct Secrets(HashMap<[u8; SHORTEST_SECRET], Vec<String>>);

impl Secrets {
    pub fn add(&mut self, secret: &str) {
        let quoted = serde_json::Value::from(secret).to_string();
        // It may be printed inside JSON, or a line at a time in a diff or a YAML block.
        for form in [secret, &quoted[1..quoted.len() - 1]].into_iter().chain(secret.split(['\n', '\r']).map(str::trim))
        {
            let Some(start) = form.as_bytes().first_chunk() else { continue };
            let known = self.0.entry(*start).or_default();
            if !known.iter().any(|known| known == form) {
                known.push(form.to_owned());
            }
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn mask<'a>(&self, text: &'a str) -> Cow<'a, str> {
        if self.0.is_empty() {
            return text.into();
        }
        let (mut masked, mut copied) = (String::new(), 0);
        for (at, _) in text.char_indices() {
            let candidates = text.as_bytes()[at..].first_chunk().and_then(|start| self.0.get(start));
            let found = candidates.into_iter().flatten().filter(|secret| text[at..].starts_with(*secret));
            if let Some(length) = found.map(String::len).max() {
                if at >= copied {
                    masked.extend([&text[copied..at], "********"]);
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
