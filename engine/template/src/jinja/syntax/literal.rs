//! Numbers and strings as they are written in a template.

use std::borrow::Cow;

use playbox_value::Value;

/// Python's `str.isspace`, which includes the no-break space.
pub fn is_space(character: char) -> bool {
    character.is_whitespace() || matches!(character, '\x1c'..='\x1f')
}

/// Turns every kind of line ending into `newline`.
pub fn convert_newlines<'a>(text: &'a str, newline: &str) -> Cow<'a, str> {
    let unix: Cow<str> =
        if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n").into() } else { text.into() };
    if newline == "\n" { unix } else { unix.replace('\n', newline).into() }
}

/// The length of the digits at the start, with single underscores between them.
fn digits(text: &[u8], radix: u32) -> usize {
    let is_digit = |at: usize| text.get(at).is_some_and(|byte| char::from(*byte).is_digit(radix));
    let mut length = 0;
    while is_digit(length) || (length > 0 && text.get(length) == Some(&b'_') && is_digit(length + 1)) {
        length += 1;
    }
    length
}

/// The number at the start of `text` and its length. The number is `None` if it is malformed or
/// too large. After a dot only an integer is read, for the sake of `rows.0.1`.
pub fn number(text: &str, after_dot: bool) -> (Option<Value>, usize) {
    let bytes = text.as_bytes();
    let radix = match bytes {
        [b'0', b'x' | b'X', ..] => 16,
        [b'0', b'o' | b'O', ..] => 8,
        [b'0', b'b' | b'B', ..] => 2,
        _ => 10,
    };
    let start = if radix == 10 { 0 } else { 2 };
    let whole = start + digits(&bytes[start..], radix);
    let mut end = whole;
    if radix == 10 && !after_dot {
        if bytes.get(end) == Some(&b'.') && digits(&bytes[end + 1..], 10) > 0 {
            end += 1 + digits(&bytes[end + 1..], 10);
        }
        if matches!(bytes.get(end), Some(b'e' | b'E')) {
            let exponent = end + 1 + usize::from(matches!(bytes.get(end + 1), Some(b'+' | b'-')));
            if digits(&bytes[exponent..], 10) > 0 {
                end = exponent + digits(&bytes[exponent..], 10);
            }
        }
    }
    let written = text[start..end].replace('_', "");
    if end > whole {
        return (written.parse().ok().map(Value::Float), end);
    }
    let has_leading_zero = |number: &Value| radix == 10 && number.is_truthy() && written.starts_with('0');
    (Value::parse_integer(&written, radix).ok().flatten().filter(|number| !has_leading_zero(number)), end)
}

/// The length, quotes included, of the string at the start of `text`, if it is closed.
pub fn string_length(text: &str) -> Option<usize> {
    let bytes = text.as_bytes();
    let mut at = 1;
    while *bytes.get(at)? != bytes[0] {
        at += if bytes[at] == b'\\' { 2 } else { 1 };
    }
    Some(at + 1)
}

/// The character with this code. Python keeps a byte that is not UTF-8 as U+DC00 plus that byte.
fn from_code(code: u32) -> Option<char> {
    match code {
        0xdc80..=0xdcff => Some(playbox_spelling::escape(code as u8)),
        _ => char::from_u32(code),
    }
}

/// Applies Python's backslash escapes. An unknown one stays as it is; a malformed one gives `None`.
pub fn unescape(text: &str) -> Option<String> {
    let mut output = String::with_capacity(text.len());
    let mut rest = text;
    while let Some((before, after)) = rest.split_once('\\') {
        output.push_str(before);
        let code = |digits: &str, radix| from_code(u32::from_str_radix(digits, radix).ok()?);
        let (character, length) = match after.chars().next()? {
            '\n' => (None, 1),
            same @ ('\\' | '\'' | '"') => (Some(same), 1),
            'a' => (Some('\x07'), 1),
            'b' => (Some('\x08'), 1),
            'f' => (Some('\x0c'), 1),
            'n' => (Some('\n'), 1),
            'r' => (Some('\r'), 1),
            't' => (Some('\t'), 1),
            'v' => (Some('\x0b'), 1),
            'x' => (Some(code(after.get(1..3)?, 16)?), 3),
            'u' => (Some(code(after.get(1..5)?, 16)?), 5),
            'U' => (Some(code(after.get(1..9)?, 16)?), 9),
            'N' => return None,
            '0'..='7' => {
                let length = after.bytes().take(3).take_while(|byte| matches!(byte, b'0'..=b'7')).count();
                (Some(code(&after[..length], 8)?), length)
            }
            _ => (Some('\\'), 0),
        };
        output.extend(character);
        rest = &after[length..];
    }
    Some(output + rest)
}
