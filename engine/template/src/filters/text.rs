//! Filters on plain text.

use playbox_value::{Args, Map, Result, Value, bail};

use crate::jinja::support::{bounded_text, count_or, flag, given, required, simple, string, string_method, string_or};
use crate::jinja::{Library, Scope, is_space, percent_format, splitlines};

pub fn register(library: &mut Library) {
    simple(library, "string", |input| Ok(if input.as_str().is_some() { input.clone() } else { input.to_str().into() }));
    simple(library, "lower", |input| Ok(input.to_str().to_lowercase()));
    simple(library, "upper", |input| Ok(input.to_str().to_uppercase()));
    simple(library, "title", |input| Ok(title(&input.to_str())));
    simple(library, "quote", |input| {
        Ok(shell_quote(&given(Some(input)).map(super::regex::subject).unwrap_or_default()))
    });
    simple(library, "wordcount", |input| {
        let is_gap = |character: char| !character.is_alphanumeric() && character != '_';
        Ok(input.to_str().split(is_gap).filter(|word| !word.is_empty()).count())
    });
    library.filter("capitalize", |scope, input, args| string_method(scope, input, "capitalize", &args.bind([])?));
    library.filter("trim", |scope, input, args| string_method(scope, input, "strip", &args.bind(["chars"])?));
    library.filter("center", |scope, input, args| {
        let [width] = args.bind(["width"])?;
        string_method(scope, input, "center", &[width.or(Some(&Value::Int(80)))])
    });
    library.filter("split", |scope, input, args| string(input).and_then(|_| scope.call_method(input, "split", args)));
    library.filter("replace", replace);
    library.filter("format", format);
    library.filter("indent", indent);
    library.filter("truncate", truncate);
}

/// Unlike Python's `str.title`, this starts no word after an apostrophe or a digit.
fn title(text: &str) -> String {
    let words = text.split_inclusive(|character: char| is_space(character) || "-({[<".contains(character));
    let capitalize = |word: &str| {
        let (first, rest) = word.split_at(word.chars().next().map_or(0, char::len_utf8));
        first.to_uppercase() + &rest.to_lowercase()
    };
    words.map(capitalize).collect()
}

/// Python's `shlex.quote`, whose exact spelling ends up in users' files.
fn shell_quote(text: &str) -> String {
    let is_safe = |byte: u8| byte.is_ascii_alphanumeric() || b"_@%+=:,./-".contains(&byte);
    if !text.is_empty() && text.bytes().all(is_safe) {
        text.into()
    } else {
        format!("'{}'", text.replace('\'', r#"'"'"'"#))
    }
}

fn replace(scope: &Scope, input: &Value, args: &Args) -> Result<Value> {
    let [old, new, count] = args.bind(["old", "new", "count"])?;
    let (old, new) = (required(old, "old")?.to_str().into(), required(new, "new")?.to_str().into());
    string_method(scope, input, "replace", &[Some(&old), Some(&new), given(count)])
}

fn format(_: &Scope, input: &Value, args: &Args) -> Result<Value> {
    let operand = match (&args.positional[..], &args.keywords[..]) {
        (positional, []) => Value::tuple(positional.iter().cloned()),
        ([], keywords) => keywords.iter().cloned().collect::<Map>().into(),
        _ => bail!("takes positional or keyword arguments, but not both"),
    };
    Ok(percent_format(&input.to_str(), &operand)?.into())
}

fn indent(_: &Scope, input: &Value, args: &Args) -> Result<Value> {
    let [width, first, blank] = args.bind(["width", "first", "blank"])?;
    let margin = match width.and_then(Value::as_str) {
        Some(margin) => margin.to_owned(),
        None => " ".repeat(bounded_text(count_or(width, 4)?)?),
    };
    let (text, mut output) = (format!("{}\n", string(input)?), String::new());
    for (index, line) in splitlines(&text).into_iter().enumerate() {
        if index > 0 {
            output.push('\n');
        }
        if if index == 0 { flag(first, false) } else { flag(blank, false) || !line.is_empty() } {
            output += &margin;
        }
        output += line;
        bounded_text(output.len())?;
    }
    Ok(output.into())
}

fn truncate(_: &Scope, input: &Value, args: &Args) -> Result<Value> {
    let [length, kill_words, end, leeway] = args.bind(["length", "killwords", "end", "leeway"])?;
    let (text, length, end) = (string(input)?, count_or(length, 255)?, string_or(end, "...")?);
    if given(leeway).and_then(Value::as_int).is_some_and(i128::is_negative) {
        bail!("the leeway must not be negative");
    }
    let Some(room) = length.checked_sub(end.chars().count()) else { bail!("the length is shorter than '{end}'") };
    if text.chars().count() <= length.saturating_add(count_or(leeway, 5)?) {
        return Ok(input.clone());
    }
    let kept: String = text.chars().take(room).collect();
    let whole_words = kept.rsplit_once(' ').filter(|_| !flag(kill_words, false)).map(|(words, _)| words);
    Ok(format!("{}{end}", whole_words.unwrap_or(&kept)).into())
}
