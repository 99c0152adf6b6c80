//! Text as Python writes it, where it ends up in a file that Ansible may have written before.

use std::borrow::Cow;

use crate::{Value, spelling};

/// What `json.dumps` gives: ASCII, with a space after each comma and colon.
pub fn json(value: &Value) -> String {
    let compact = value.to_string();
    let mut text = String::with_capacity(compact.len());
    let (mut quoted, mut escaped) = (false, false);
    for character in compact.chars() {
        match character {
            ',' | ':' if !quoted => text.extend([character, ' ']),
            _ if character.is_ascii() => text.push(character),
            _ if let Some(byte) = spelling::unescape(character) => text += &format!("\\udc{byte:02x}"),
            _ => text.extend(character.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}"))),
        }
        quoted ^= character == '"' && !escaped;
        escaped = character == '\\' && !escaped;
    }
    text
}

/// Python's JSON names a byte that is not UTF-8 by a lone surrogate, which no Rust string can hold. This spells each.
pub fn spell_surrogates(json: &str) -> Cow<'_, str> {
    if !json.contains("\\udc") {
        return json.into();
    }
    let unit = |text: &str| u16::from_str_radix(text.strip_prefix("\\u")?.get(..4)?, 16).ok();
    let (mut spelled, mut rest) = (String::with_capacity(json.len()), json);
    while let Some(start) = rest.find('\\') {
        spelled.push_str(&rest[..start]);
        rest = &rest[start..];
        let kept = match (unit(rest), rest.get(6..).and_then(unit)) {
            (Some(code @ 0xdc80..=0xdcff), _) => {
                spelled.push(spelling::escape(code as u8));
                rest = &rest[6..];
                0
            }
            (Some(0xd800..=0xdbff), Some(_)) => 12,
            _ => 1 + usize::from(rest.starts_with("\\\\")),
        };
        spelled.push_str(&rest[..kept]);
        rest = &rest[kept..];
    }
    (spelled + rest).into()
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_separators_get_spaces() {
        let value = crate::json!({"b": "\\", "a": ["\",:é😀", null, 1.0]});
        assert_eq!(super::json(&value), r#"{"b": "\\", "a": ["\",:\u00e9\ud83d\ude00", null, 1.0]}"#);
    }

    #[test]
    fn only_lone_surrogates_are_bytes() {
        let json = r#""\udce9 \ud83d\udc80 \\udce9\n""#;
        let value: crate::Value = serde_json::from_str(&super::spell_surrogates(json)).unwrap();
        assert_eq!(value, crate::Value::from("\u{10ffe9} 💀 \\udce9\n"));
        assert_eq!(super::json(&value), json);
    }
}
