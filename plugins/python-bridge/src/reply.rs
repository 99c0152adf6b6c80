//! Finds the result in what a module printed.

use playbox_sdk::{Map, Value, json, python, serde_json};

use crate::Ended;

/// The result is the object that first begins a line. Libraries print around it.
pub fn read(ended: Ended) -> Value {
    let Ended { status, stdout, stderr } = ended;
    let before: usize =
        stdout.split_inclusive('\n').take_while(|line| !line.trim_start().starts_with('{')).map(str::len).sum();
    let text = quote_huge_integers(&python::spell_surrogates(&stdout[before..]));
    let mut objects = serde_json::Deserializer::from_str(&text).into_iter::<Map>();
    let Some(Ok(mut result)) = objects.next() else {
        let last = stderr.lines().rfind(|line| !line.trim().is_empty());
        let message =
            format!("the module printed no result{}", last.map(|line| format!(": {line}")).unwrap_or_default());
        return json!({"failed": true, "msg": message, "rc": status, "module_stdout": stdout, "module_stderr": stderr});
    };
    if !text[objects.byte_offset()..].trim().is_empty()
        && let Value::Array(warnings) = result.entry("warnings").or_insert(json!([]))
    {
        warnings.push("the module printed more after its result, which is ignored".into());
    }
    result.into()
}

/// An integer past 64 bits, such as a certificate's serial number, would lose digits as a float.
fn quote_huge_integers(text: &str) -> String {
    let (mut quoted, mut rest) = (String::with_capacity(text.len()), text);
    while let Some(start) = rest.find(|letter: char| matches!(letter, '"' | '-' | '0'..='9')) {
        quoted.push_str(&rest[..start]);
        let (token, after) = rest[start..].split_at(token_length(&rest[start..]));
        let is_integer = token.bytes().all(|byte| matches!(byte, b'-' | b'0'..=b'9'));
        let quote =
            if is_integer && token.parse::<i64>().is_err() && token.parse::<u64>().is_err() { "\"" } else { "" };
        quoted.extend([quote, token, quote]);
        rest = after;
    }
    quoted + rest
}

/// Of the string or the number that `text` begins with.
fn token_length(text: &str) -> usize {
    if !text.starts_with('"') {
        return text.bytes().take_while(|byte| matches!(byte, b'0'..=b'9' | b'-' | b'+' | b'.' | b'e' | b'E')).count();
    }
    let mut is_escaped = true;
    let end = text.bytes().position(|byte| {
        let ends = byte == b'"' && !is_escaped;
        is_escaped = byte == b'\\' && !is_escaped;
        ends
    });
    end.map_or(text.len(), |end| end + 1)
}
