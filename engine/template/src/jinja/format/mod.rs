//! Python's two ways to format a string.

mod braces;
mod percent;
mod specification;

use playbox_value::Value;

pub use braces::brace_format;
pub use percent::percent_format;

/// Python's `ascii()`.
fn ascii(value: &Value) -> String {
    let escape = |character: char| match u32::from(character) {
        ..0x80 => character.to_string(),
        code @ ..0x100 => format!("\\x{code:02x}"),
        code @ ..0x10000 => format!("\\u{code:04x}"),
        code => format!("\\U{code:08x}"),
    };
    value.repr().chars().map(escape).collect()
}

/// Removes the digits at the start of `rest`, and returns their value.
fn take_number(rest: &mut &str) -> Option<usize> {
    let (digits, after) = rest.split_at(rest.find(|character: char| !character.is_ascii_digit()).unwrap_or(rest.len()));
    *rest = after;
    (!digits.is_empty()).then(|| digits.parse().unwrap_or(usize::MAX))
}

/// Removes the first character of `rest` if it is one of `wanted`, and returns it.
fn take_one_of(rest: &mut &str, wanted: &str) -> Option<char> {
    let first = rest.chars().next().filter(|first| wanted.contains(*first))?;
    *rest = &rest[first.len_utf8()..];
    Some(first)
}
