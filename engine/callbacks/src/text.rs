//! Makes text safe to print: it is UTF-8, and its control characters can drive no terminal and break no XML.

use std::borrow::Cow;
use std::fmt::Write;

use playbox_value::{Value, json};

/// A byte that is not UTF-8 is shown as `?`, as in Ansible.
pub fn printable(text: &str) -> Cow<'_, str> {
    escape_controls(match playbox_spelling::has_escapes(text) {
        true => text.replace(|character| playbox_spelling::unescape(character).is_some(), "?").into(),
        false => text.into(),
    })
}

/// Spells control characters as JSON does, which keeps JSON valid. Line ends and tabs pass.
fn escape_controls(text: Cow<'_, str>) -> Cow<'_, str> {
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

/// For an attribute or for content. XML has no way to write most control characters.
pub fn xml(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in printable(text).chars() {
        match character {
            '&' | '<' | '>' | '"' | '\n' | '\r' | '\t' => escaped.push_str(&format!("&#{};", u32::from(character))),
            '\u{fffe}' | '\u{ffff}' => escaped.push(char::REPLACEMENT_CHARACTER),
            _ => escaped.push(character),
        }
    }
    escaped
}

/// JSON in any style. A value that the style cannot write, such as keys that do not sort, comes out plainly.
pub fn json(value: &Value, style: &json::Style) -> String {
    json::dump(value, style).unwrap_or_else(|_| value.to_json().to_string())
}
