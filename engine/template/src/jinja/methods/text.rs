//! The methods of strings. Positions count characters, as in Python.

use playbox_value::{Args, Error, Map, Result, Value, bail, is_printable};

use super::{clamped, digits, encoding, given, integer, string};
use crate::jinja::format::brace_format;
use crate::jinja::syntax::is_space;

#[rustfmt::skip]
pub const METHODS: [&str; 47] = [
    "split", "startswith", "endswith", "find", "replace", "strip", "lower", "upper", "join", "format", "capitalize",
    "casefold", "center", "count", "encode", "expandtabs", "format_map", "index", "isalnum", "isalpha", "isascii",
    "isdecimal", "isdigit", "isidentifier", "islower", "isnumeric", "isprintable", "isspace", "istitle", "isupper",
    "ljust", "lstrip", "maketrans", "partition", "removeprefix", "removesuffix", "rfind", "rindex", "rjust",
    "rpartition", "rsplit", "rstrip", "splitlines", "swapcase", "title", "translate", "zfill",
];

pub fn call(text: &str, name: &str, args: &Args) -> Result<Value> {
    let only_string = |parameter| string(args.require([parameter])?[0]);
    Ok(match name {
        "split" | "rsplit" => split(text, args, name == "rsplit")?.into_iter().collect(),
        "splitlines" => lines(text, args.bind(["keepends"])?[0].is_some_and(Value::is_truthy)).into_iter().collect(),
        "strip" | "lstrip" | "rstrip" => strip(text, name, args)?.into(),
        "startswith" | "endswith" | "find" | "rfind" | "index" | "rindex" | "count" => search(text, name, args)?,
        "replace" => replace(text, args)?.into(),
        "join" => join(text, args.require(["iterable"])?[0])?.into(),
        "format" => brace_format(text, args)?.into(),
        "format_map" => brace_format(text, &Args::default().with_keywords(args.require(["mapping"])?[0])?)?.into(),
        "partition" | "rpartition" => partition(text, only_string("sep")?, name == "rpartition")?,
        "removeprefix" => text.strip_prefix(only_string("prefix")?).unwrap_or(text).into(),
        "removesuffix" => text.strip_suffix(only_string("suffix")?).unwrap_or(text).into(),
        "center" | "ljust" | "rjust" | "zfill" => pad(text, name, args)?.into(),
        "expandtabs" => expand_tabs(text, args.bind(["tabsize"])?[0].map_or(Ok(8), size)?)?.into(),
        "encode" => encoding::encode(text, args)?,
        "maketrans" => translation_table(args)?.into(),
        "translate" => translate(text, args.require(["table"])?[0])?.into(),
        _ => args
            .bind([])
            .map(|[]| if name.starts_with("is") { classify(text, name).into() } else { recase(text, name).into() })?,
    })
}

fn size(value: &Value) -> Result<usize> {
    Ok(usize::try_from(integer(value)?.max(0)).unwrap_or(usize::MAX))
}

/// How many times to split or replace: a negative number is no limit.
fn most(limit: Option<&Value>) -> Result<usize> {
    Ok(usize::try_from(limit.map_or(Ok(-1), integer)?).unwrap_or(usize::MAX))
}

fn split<'a>(text: &'a str, args: &Args, from_end: bool) -> Result<Vec<&'a str>> {
    let [separator, limit] = args.bind(["sep", "maxsplit"])?;
    let pieces = most(limit)?.saturating_add(1);
    let mut parts = match given(separator).map(string).transpose()? {
        Some("") => bail!("empty separator"),
        Some(separator) if from_end => text.rsplitn(pieces, separator).collect(),
        Some(separator) => text.splitn(pieces, separator).collect(),
        None => {
            let trim = |text: &'a str| {
                if from_end { text.trim_end_matches(is_space) } else { text.trim_start_matches(is_space) }
            };
            let (mut words, mut rest) = (Vec::new(), trim(text));
            while !rest.is_empty() {
                let cut = if from_end {
                    rest.rsplit_once(is_space).map(|(rest, word)| (word, rest))
                } else {
                    rest.split_once(is_space)
                };
                let (word, after) = cut.filter(|_| words.len() + 1 < pieces).unwrap_or((rest, ""));
                words.push(word);
                rest = trim(after);
            }
            words
        }
    };
    if from_end {
        parts.reverse();
    }
    Ok(parts)
}

/// Python's `str.splitlines()`.
pub fn splitlines(text: &str) -> Vec<&str> {
    lines(text, false)
}

fn lines(text: &str, keep_ends: bool) -> Vec<&str> {
    let is_break = |character| matches!(character, '\n'..='\r' | '\x1c'..='\x1e' | '\u{85}' | '\u{2028}' | '\u{2029}');
    let (mut lines, mut rest) = (Vec::new(), text);
    while !rest.is_empty() {
        let end = rest.find(is_break).unwrap_or(rest.len());
        let next = end
            + if rest[end..].starts_with("\r\n") { 2 } else { rest[end..].chars().next().map_or(0, char::len_utf8) };
        lines.push(&rest[..if keep_ends { next } else { end }]);
        rest = &rest[next..];
    }
    lines
}

fn strip<'a>(text: &'a str, name: &str, args: &Args) -> Result<&'a str> {
    let characters = given(args.bind(["chars"])?[0]).map(string).transpose()?;
    let strips = |character| characters.map_or(is_space(character), |characters| characters.contains(character));
    Ok(match name {
        "lstrip" => text.trim_start_matches(strips),
        "rstrip" => text.trim_end_matches(strips),
        _ => text.trim_matches(strips),
    })
}

/// The part between two optional positions, with the first of them. `None` if they are the wrong way round.
fn window<'a>(text: &'a str, start: Option<&Value>, end: Option<&Value>) -> Result<Option<(usize, &'a str)>> {
    if start.is_none() && end.is_none() {
        return Ok(Some((0, text)));
    }
    let length = text.chars().count();
    let (first, last) =
        (start.map_or(Ok(0), |start| clamped(start, length))?, end.map_or(Ok(length), |end| clamped(end, length))?);
    let byte = |position| text.char_indices().nth(position).map_or(text.len(), |(at, _)| at);
    let starts_inside = start.map_or(Ok(0), size)? <= length;
    Ok((starts_inside && first <= last).then(|| (first, &text[byte(first)..byte(last)])))
}

fn search(text: &str, name: &str, args: &Args) -> Result<Value> {
    let [wanted, start, end] = args.bind(["sub", "start", "end"])?;
    let (wanted, window) = (wanted.unwrap_or(&Value::None), window(text, given(start), given(end))?);
    if name.ends_with("with") {
        let choices = if let Value::Tuple(choices) = wanted { choices } else { std::slice::from_ref(wanted) };
        let choices = choices.iter().map(string).collect::<Result<Vec<_>>>()?;
        let fits =
            |part: &str, choice| if name == "startswith" { part.starts_with(choice) } else { part.ends_with(choice) };
        return Ok(window.is_some_and(|(_, part)| choices.iter().any(|choice| fits(part, *choice))).into());
    }
    let wanted = string(wanted)?;
    if name == "count" {
        return Ok(window.map_or(0, |(_, part)| part.matches(wanted).count()).into());
    }
    let found = window.and_then(|(first, part)| {
        let at = if name.starts_with('r') { part.rfind(wanted) } else { part.find(wanted) }?;
        Some(first + part[..at].chars().count())
    });
    match found {
        Some(position) => Ok(position.into()),
        None if name.ends_with("find") => Ok(Value::Int(-1)),
        None => bail!("substring not found"),
    }
}

fn replace(text: &str, args: &Args) -> Result<String> {
    let [old, new, count] = args.bind(["old", "new", "count"])?;
    let (old, new, count) = (string(old.unwrap_or(&Value::None))?, string(new.unwrap_or(&Value::None))?, most(count)?);
    if new.len() > old.len() {
        playbox_value::check_text(
            text.len() + text.matches(old).take(count).count().saturating_mul(new.len() - old.len()),
        )?;
    }
    Ok(text.replacen(old, new, count))
}

fn join(separator: &str, items: &Value) -> Result<String> {
    let items = items.iterate()?;
    let parts = items.iter().map(string).collect::<Result<Vec<_>>>()?;
    playbox_value::check_text(parts.iter().map(|part| part.len() + separator.len()).sum())?;
    Ok(parts.join(separator))
}

fn partition(text: &str, separator: &str, from_end: bool) -> Result<Value> {
    let parts = match if from_end { text.rsplit_once(separator) } else { text.split_once(separator) } {
        _ if separator.is_empty() => bail!("empty separator"),
        Some((before, after)) => [before, separator, after],
        None if from_end => ["", "", text],
        None => [text, "", ""],
    };
    Ok(Value::tuple(parts.map(Value::from)))
}

fn pad(text: &str, name: &str, args: &Args) -> Result<String> {
    let [width, fill] = args.bind(["width", "fillchar"])?;
    let (width, fill) = (size(width.unwrap_or(&Value::None))?, fill.map_or(Ok(" "), string)?);
    if fill.chars().count() != 1 {
        bail!("the fill must be exactly one character");
    }
    playbox_value::check_text(width)?;
    let missing = width.saturating_sub(text.chars().count());
    let left = match name {
        "zfill" => {
            let (sign, digits) = text.split_at(usize::from(text.starts_with(['+', '-'])));
            return Ok([sign, &"0".repeat(missing), digits].concat());
        }
        "ljust" => 0,
        "rjust" => missing,
        // An odd one out goes left only when the width is odd.
        _ => missing / 2 + (missing & width & 1),
    };
    Ok([&fill.repeat(left), text, &fill.repeat(missing - left)].concat())
}

fn expand_tabs(text: &str, stop: usize) -> Result<String> {
    playbox_value::check_text(text.matches('\t').count().saturating_mul(stop))?;
    let (mut output, mut column) = (String::new(), 0_usize);
    for character in text.chars() {
        let (written, count) = if character == '\t' {
            (' ', column.checked_rem(stop).map_or(0, |past| stop - past))
        } else {
            (character, 1)
        };
        output.extend(std::iter::repeat_n(written, count));
        column = if matches!(character, '\n' | '\r') { 0 } else { column + count };
    }
    Ok(output)
}

fn translation_table(args: &Args) -> Result<Map> {
    let code = |character: char| Value::from(u32::from(character));
    match args.bind(["from", "to", "delete"])? {
        [Some(Value::Map(table)), None, None] => Ok(table
            .iter()
            .map(|(key, value)| (key.as_str().and_then(|key| key.chars().next()).map_or(key.clone(), code), value))
            .collect()),
        [Some(from), Some(to), deleted] if from.length() == to.length() => {
            let replaced = string(from)?.chars().map(code).zip(string(to)?.chars().map(code));
            Ok(replaced
                .chain(deleted.map_or(Ok(""), string)?.chars().map(|character| (code(character), Value::None)))
                .collect())
        }
        _ => bail!("expected a dictionary, or two strings of equal length"),
    }
}

fn translate(text: &str, table: &Value) -> Result<String> {
    let mut output = String::new();
    for character in text.chars() {
        match table.get_item(&u32::from(character).into()) {
            None => output.push(character),
            Some(Value::None) => {}
            Some(Value::Int(code)) => output.push(
                u32::try_from(code)
                    .ok()
                    .and_then(char::from_u32)
                    .ok_or_else(|| Error::new("not a character's code"))?,
            ),
            Some(other) => output.push_str(string(&other)?),
        }
        playbox_value::check_text(output.len())?;
    }
    Ok(output)
}

fn is_cased(character: char) -> bool {
    character.is_lowercase() || character.is_uppercase() || character.to_lowercase().ne([character])
}

/// The form that starts a word, which for digraphs, ligatures and a few scripts is not the upper case.
fn push_title_case(output: &mut String, character: char) {
    let code = match u32::from(character) {
        code @ 0x1c4..=0x1cc => code - (code - 0x1c4) % 3 + 1,
        0x1f1..=0x1f3 => 0x1f2,
        code @ 0x10d0..=0x10ff => code,
        code @ 0x1f80..=0x1faf => code | 8,
        code @ (0x1fb3 | 0x1fbc | 0x1fc3 | 0x1fcc | 0x1ff3 | 0x1ffc) => code & !0xf | 0xc,
        _ => {
            let mut upper = character.to_uppercase();
            for next in upper.by_ref() {
                output.push(next);
                if is_cased(next) {
                    break;
                }
            }
            return output.extend(upper.flat_map(char::to_lowercase));
        }
    };
    output.extend(char::from_u32(code));
}

fn recase(text: &str, name: &str) -> String {
    match name {
        "lower" => return text.to_lowercase(),
        "upper" => return text.to_uppercase(),
        "casefold" => return text.to_uppercase().chars().flat_map(char::to_lowercase).collect(),
        _ => {}
    }
    // The lower case of a sigma depends on its place in the word.
    let lowered = text.to_lowercase();
    let (mut output, mut lowered, mut previous) = (String::new(), lowered.chars(), None);
    for character in text.chars() {
        let lower: String = lowered.by_ref().take(character.to_lowercase().len()).collect();
        match (name, previous.replace(character)) {
            ("swapcase", _) if character.is_lowercase() => output.extend(character.to_uppercase()),
            ("swapcase", _) if !character.is_uppercase() => output.push(character),
            ("capitalize" | "title", None) => push_title_case(&mut output, character),
            ("title", Some(previous)) if !is_cased(previous) => push_title_case(&mut output, character),
            _ => output += &lower,
        }
    }
    output
}

fn classify(text: &str, name: &str) -> bool {
    let all = |test: fn(char) -> bool| !text.is_empty() && text.chars().all(test);
    match name {
        "isalnum" => all(char::is_alphanumeric),
        "isalpha" => all(char::is_alphabetic),
        "isascii" => text.is_ascii(),
        "isdecimal" => all(digits::is_decimal),
        "isdigit" => all(digits::is_digit),
        "isnumeric" => all(char::is_numeric),
        "isidentifier" => {
            all(|character| character.is_alphanumeric() || character == '_') && !text.starts_with(char::is_numeric)
        }
        "islower" => text.contains(char::is_lowercase) && !text.contains(char::is_uppercase),
        "isupper" => text.contains(char::is_uppercase) && !text.contains(char::is_lowercase),
        "isprintable" => text.chars().all(is_printable),
        "isspace" => all(is_space),
        _ => text.contains(is_cased) && recase(text, "title") == text,
    }
}
