//! Entries of a grant with `$name` inside them, as in `/etc/app/$name.conf`, `localhost:$port` or `git -C $repo config`.

use serde_json::{Map, Value};

/// The most that one entry stands for, when several of its arguments are lists.
const MOST_FILLINGS: usize = 4096;

/// What an argument stands for: itself, or each item of a list, as text.
pub(crate) fn scalars(value: Option<&Value>) -> impl Iterator<Item = String> {
    let values = value.map(|value| value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice));
    values.into_iter().flatten().filter_map(|value| match value {
        Value::String(text) if !text.is_empty() => Some(text.clone()),
        Value::Number(number) => Some(number.to_string()),
        _ => None,
    })
}

pub(crate) fn is_in_name(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

/// Every text that `pattern` stands for, with the values that `fits` accepts. `$$` is a dollar sign.
pub(crate) fn fill<'a>(
    pattern: &str,
    argument: impl Fn(&str) -> Option<&'a Value>,
    fits: impl Fn(&str) -> bool,
) -> Vec<String> {
    let (mut texts, mut rest) = (vec![String::new()], pattern);
    while let Some((before, after)) = rest.split_once('$') {
        let (name, tail) = after.split_at(after.find(|character| !is_in_name(character)).unwrap_or(after.len()));
        let values: Vec<String> = match name {
            "" => vec!["$".into()],
            _ => scalars(argument(name)).filter(|value| fits(value)).collect(),
        };
        let filled = texts.iter().flat_map(|text| values.iter().map(move |value| format!("{text}{before}{value}")));
        texts = filled.take(MOST_FILLINGS).collect();
        rest = tail.strip_prefix('$').filter(|_| name.is_empty()).unwrap_or(tail);
    }
    texts.into_iter().map(|text| text + rest).collect()
}

/// A piece of a text, which is either an argument's value or not.
#[derive(Debug, PartialEq)]
pub(crate) enum Piece<'a> {
    Literal(&'a str),
    Argument(&'a str),
}

/// Finds the values of `arguments` in `text`, where they are whole words and `fits` accepts them.
pub(crate) fn pieces<'a>(
    text: &'a str,
    arguments: &'a Map<String, Value>,
    fits: impl Fn(&str) -> bool,
) -> Vec<Piece<'a>> {
    let named = arguments.iter().filter(|(name, _)| !name.is_empty() && name.chars().all(is_in_name));
    let mut values: Vec<_> =
        named.flat_map(|(name, value)| scalars(Some(value)).map(move |value| (name, value))).collect();
    // A single letter or digit is in much by chance.
    values.retain(|(_, value)| (value.len() > 1 || value == text) && fits(value));
    values.sort_by_key(|(_, value)| std::cmp::Reverse(value.len()));
    let (mut pieces, mut start) = (Vec::new(), 0);
    for (at, _) in text.char_indices() {
        if at < start || text[..at].ends_with(char::is_alphanumeric) {
            continue;
        }
        let stands_here =
            |value: &str| text[at..].strip_prefix(value).is_some_and(|rest| !rest.starts_with(is_in_name));
        if let Some((name, value)) = values.iter().find(|(_, value)| stands_here(value)) {
            pieces.extend([Piece::Literal(&text[start..at]), Piece::Argument(name)]);
            start = at + value.len();
        }
    }
    pieces.push(Piece::Literal(&text[start..]));
    pieces.retain(|piece| *piece != Piece::Literal(""));
    pieces
}

pub(crate) fn join(pieces: &[Piece]) -> String {
    let text = |piece: &Piece| match piece {
        Piece::Literal(text) => text.replace('$', "$$"),
        Piece::Argument(name) => format!("${name}"),
    };
    pieces.iter().map(text).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_text_is_what_its_pattern_stands_for() {
        let arguments = json!({"name": "web", "long": "web-1", "port": 80, "hosts": ["a.example", "b.example"]});
        for (text, expected) in [
            ("/etc/web.d/web-1.conf", "/etc/$name.d/$long.conf"),
            ("--url=b.example:80", "--url=$hosts:$port"),
            ("cobweb web_2 8080 $name$", "cobweb web_2 8080 $$name$$"),
        ] {
            let pattern = join(&pieces(text, arguments.as_object().unwrap(), |_| true));
            assert_eq!(pattern, expected);
            assert!(fill(&pattern, |name| arguments.get(name), |_| true).contains(&text.to_owned()));
        }
        assert!(fill("/etc/$unset", |name| arguments.get(name), |_| true).is_empty());
    }
}
