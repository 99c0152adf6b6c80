//! `str.encode`, and the methods of bytes.

use playbox_spelling::unescape;
use playbox_value::{Args, Error, Result, Value, bail};

use super::{given, integer, string};
use crate::jinja::syntax;

/// The encoding's name without case or punctuation, and what to do with what it cannot hold.
fn settings(args: &Args) -> Result<(String, &str)> {
    let [encoding, errors] = args.bind(["encoding", "errors"])?;
    let encoding = given(encoding).map_or(Ok("utf8"), string)?.to_lowercase().replace(['-', '_'], "");
    Ok((encoding, given(errors).map_or(Ok("strict"), string)?))
}

fn substitute<T>(errors: &str, replacement: T, encoding: &str) -> Result<Option<T>> {
    match errors {
        "ignore" => Ok(None),
        "replace" => Ok(Some(replacement)),
        "namereplace" => bail!("playbox does not support errors='namereplace'"),
        _ => bail!("the text is not valid as {encoding}"),
    }
}

/// One character for each byte.
fn ascii_text(bytes: &[u8]) -> String {
    bytes.iter().map(|&byte| if byte.is_ascii() { char::from(byte) } else { playbox_spelling::escape(byte) }).collect()
}

#[rustfmt::skip]
pub const METHODS: [&str; 40] = [
    "decode", "hex", "count", "endswith", "find", "index", "join", "lower", "lstrip", "partition", "removeprefix",
    "removesuffix", "replace", "rfind", "rindex", "rpartition", "rsplit", "rstrip", "split", "splitlines", "startswith",
    "strip", "upper", "capitalize", "center", "expandtabs", "isalnum", "isalpha", "isascii", "isdigit", "islower",
    "isspace", "istitle", "isupper", "ljust", "rjust", "swapcase", "title", "zfill", "fromhex",
];

/// Calls a method that bytes share with strings.
pub fn call(bytes: &[u8], name: &str, args: &Args) -> Result<Value> {
    fn as_text(value: &Value) -> Result<Value> {
        match value {
            Value::Bytes(bytes) => Ok(ascii_text(bytes).into()),
            Value::Str(_) => bail!("expected bytes, not str"),
            _ => value.try_map_items(as_text),
        }
    }
    fn as_bytes(value: &Value) -> Result<Value> {
        match value {
            Value::Str(text) => Ok(Value::Bytes(playbox_spelling::bytes(text).into())),
            _ => value.try_map_items(as_bytes),
        }
    }
    as_bytes(&super::text::call(&ascii_text(bytes), name, &args.try_map(as_text)?)?)
}

/// A separator goes between groups of bytes, which are counted from the right, or if negative from the left.
pub fn hexadecimal(bytes: &[u8], args: &Args) -> Result<Value> {
    let [separator, size] = args.bind(["sep", "bytes_per_sep"])?;
    let separator = separator.map(string).transpose()?;
    if separator.is_some_and(|separator| separator.len() != 1) {
        bail!("the separator must be one ASCII character");
    }
    let size = size.map_or(Ok(1), integer)?;
    let length = usize::try_from(size.unsigned_abs()).ok().filter(|length| *length > 0).unwrap_or(usize::MAX);
    let groups: Vec<_> = match size {
        ..0 => bytes.chunks(length).map(hex::encode).collect(),
        _ => bytes.rchunks(length).rev().map(hex::encode).collect(),
    };
    Ok(groups.join(separator.unwrap_or_default()).into())
}

/// `bytes.fromhex`, which allows white space between bytes.
pub fn from_hexadecimal(args: &Args) -> Result<Value> {
    let words = string(args.require(["string"])?[0])?.split([' ', '\t', '\n', '\r', '\x0b', '\x0c']);
    match words.map(hex::decode).collect::<Result<Vec<_>, _>>() {
        Ok(parts) => Ok(Value::Bytes(parts.concat().into())),
        Err(_) => bail!("the text is not pairs of hexadecimal digits"),
    }
}

/// What `errors` writes in ASCII for a character that an encoding lacks.
fn spelled_out(character: char, errors: &str) -> Option<String> {
    Some(match (errors, u32::from(character)) {
        ("xmlcharrefreplace", code) => format!("&#{code};"),
        ("backslashreplace", code @ ..0x100) => format!("\\x{code:02x}"),
        ("backslashreplace", code @ ..0x10000) => format!("\\u{code:04x}"),
        ("backslashreplace", code) => format!("\\U{code:08x}"),
        _ => return None,
    })
}

pub fn encode(text: &str, args: &Args) -> Result<Value> {
    let (encoding, errors) = settings(args)?;
    let narrow = |highest: u8| {
        let mut bytes = Vec::with_capacity(text.len());
        for character in text.chars() {
            match u8::try_from(character) {
                Ok(byte) if byte <= highest => bytes.push(byte),
                _ if let Some(spelled) = spelled_out(character, errors) => bytes.extend(spelled.bytes()),
                _ => bytes.extend(
                    substitute(errors, b'?', &encoding).or_else(|error| unescape(character).map(Some).ok_or(error))?,
                ),
            }
        }
        Ok::<_, Error>(bytes.into())
    };
    Ok(Value::Bytes(match encoding.as_str() {
        "utf8" if matches!(errors, "ignore" | "replace") => {
            text.replace(|next| unescape(next).is_some(), if errors == "ignore" { "" } else { "?" }).as_bytes().into()
        }
        "utf8" => playbox_spelling::bytes(text).into(),
        "ascii" => narrow(0x7f)?,
        "latin1" | "iso88591" => narrow(0xff)?,
        _ if playbox_spelling::has_escapes(text) => bail!("bytes that are not UTF-8 cannot be written as {encoding}"),
        "utf16" => std::iter::once(0xfeff).chain(text.encode_utf16()).flat_map(u16::to_le_bytes).collect(),
        "utf16le" => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        "utf16be" => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        _ => bail!("the encoding '{encoding}' is not supported"),
    }))
}

pub fn decode(bytes: &[u8], args: &Args) -> Result<Value> {
    let (encoding, errors) = settings(args)?;
    let latin = || bytes.iter().map(|byte| char::from(*byte));
    let wide = |bytes: &[u8], unit: fn([u8; 2]) -> u16| -> Vec<_> {
        let (pairs, odd) = bytes.as_chunks::<2>();
        char::decode_utf16(pairs.iter().map(|pair| unit(*pair)))
            .map(Result::ok)
            .chain(odd.iter().map(|_| None))
            .collect()
    };
    let characters: Vec<Option<char>> = match (encoding.as_str(), bytes) {
        ("utf8", _) if errors == "surrogateescape" => return Ok(playbox_spelling::text(bytes).into()),
        ("ascii", _) if errors == "surrogateescape" => return Ok(ascii_text(bytes).into()),
        ("utf8" | "ascii", _) if errors == "backslashreplace" => {
            let text = if encoding == "utf8" { playbox_spelling::text(bytes) } else { ascii_text(bytes).into() };
            let shown = |next| unescape(next).map_or_else(|| String::from(next), |byte| format!("\\x{byte:02x}"));
            return Ok(text.chars().map(shown).collect::<String>().into());
        }
        ("utf8", _) => {
            let chunks = bytes.utf8_chunks();
            chunks
                .flat_map(|chunk| chunk.valid().chars().map(Some).chain(chunk.invalid().first().map(|_| None)))
                .collect()
        }
        ("ascii", _) => latin().map(|character| character.is_ascii().then_some(character)).collect(),
        ("latin1" | "iso88591", _) => latin().map(Some).collect(),
        ("utf16", [0xfe, 0xff, rest @ ..]) | ("utf16be", rest) => wide(rest, u16::from_be_bytes),
        ("utf16", [0xff, 0xfe, rest @ ..]) | ("utf16" | "utf16le", rest) => wide(rest, u16::from_le_bytes),
        ("unicodeescape", _) => {
            return syntax::unescape(&latin().collect::<String>())
                .map(Value::from)
                .ok_or_else(|| Error::new("the text has a bad escape"));
        }
        _ => bail!("the encoding '{encoding}' is not supported"),
    };
    let mend =
        |character: Option<char>| character.map(Ok).or_else(|| substitute(errors, '\u{fffd}', &encoding).transpose());
    characters.into_iter().filter_map(mend).collect::<Result<String>>().map(Value::from)
}
