//! Text as Python writes it, where it ends up in a file that Ansible may have written before.

use crate::Value;

/// What `json.dumps` gives: ASCII, with a space after each comma and colon.
pub fn json(value: &Value) -> String {
    let compact = value.to_string();
    let mut text = String::with_capacity(compact.len());
    let (mut quoted, mut escaped) = (false, false);
    for character in compact.chars() {
        match character {
            ',' | ':' if !quoted => text.extend([character, ' ']),
            _ if character.is_ascii() => text.push(character),
            _ => text.extend(character.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}"))),
        }
        quoted ^= character == '"' && !escaped;
        escaped = character == '\\' && !escaped;
    }
    text
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_separators_get_spaces() {
        let value = crate::json!({"b": "\\", "a": ["\",:é😀", null, 1.0]});
        assert_eq!(super::json(&value), r#"{"b": "\\", "a": ["\",:\u00e9\ud83d\ude00", null, 1.0]}"#);
    }
}
