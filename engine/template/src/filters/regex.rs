//! The regular expression filters.

use std::borrow::Cow;

use playbox_pattern::Match;
use playbox_value::{Args, Error, Result, Value, bail};

use crate::jinja::support::{compile, count_or, required, string, string_or};
use crate::jinja::{Library, Scope};

pub fn register(library: &mut Library) {
    library.filter("regex_replace", replace);
    library.filter("regex_search", search);
    library.filter("regex_findall", find_all);
    library.filter("regex_escape", |_, input, args| {
        let text = subject(input);
        let basic = |next: char| ['\\', next].into_iter().skip(usize::from(!r"[].^$*\".contains(next)));
        match string_or(args.bind(["re_type"])?[0], "python")? {
            "python" => Ok(playbox_pattern::escape(&text).into()),
            "posix_basic" => Ok(text.chars().flat_map(basic).collect::<String>().into()),
            "posix_extended" => bail!("Regex type (posix_extended) not yet implemented"),
            other => bail!("Invalid regex type ({other}): re_type must be python or posix_basic"),
        }
    });
}

fn replace(_: &Scope, input: &Value, args: &Args) -> Result<Value> {
    let [pattern, replacement, ignore_case, multiline, count, mandatory] =
        args.bind(["pattern", "replacement", "ignorecase", "multiline", "count", "mandatory_count"])?;
    let pattern = compile(pattern.map_or(Ok(""), string)?, ignore_case, multiline)?;
    let replacement = replacement.map_or(Ok(""), string)?;
    let (text, replaced) =
        pattern.substitute_bytes(subject(input).as_bytes(), replacement.as_bytes(), count_or(count, 0)?)?;
    match count_or(mandatory, 0)? {
        wanted @ 1.. if wanted != replaced => {
            bail!("by mandatory_count, the pattern should match {wanted} times, but matches {replaced} times")
        }
        _ => Ok(String::from_utf8_lossy(&text).into()),
    }
}

/// Bytes that are not UTF-8 are spelled, here as in the pattern, so each is one character.
pub fn subject(input: &Value) -> Cow<'_, str> {
    if let Value::Bytes(bytes) = input { playbox_spelling::text(bytes) } else { input.to_str() }
}

fn group(found: &Match, index: usize, subject: &str) -> Option<Value> {
    found.text(index, subject).map(Value::from)
}

fn not_a_group(reference: &str) -> Error {
    Error::new(format!(r"'{reference}' is not a group of the pattern; write \1 or \g<name>"))
}

fn search(_: &Scope, input: &Value, args: &Args) -> Result<Value> {
    let source = required(args.positional.first().or(args.keyword("regex")), "regex")?;
    let pattern = compile(string(source)?, args.keyword("ignorecase"), args.keyword("multiline"))?;
    // A second argument that is no reference is a mistake, whether or not anything matches.
    for reference in args.positional.iter().skip(1).map(string) {
        let reference = reference?;
        if !reference.starts_with('\\') {
            return Err(not_a_group(reference));
        }
    }
    let subject = subject(input);
    let Some(found) = pattern.search(subject.as_bytes())? else { return Ok(Value::None) };
    let Some(references @ [_, ..]) = args.positional.get(1..) else { return Ok(group(&found, 0, &subject).into()) };
    let referenced = |reference| {
        let reference = string(reference)?;
        let index = match reference.strip_prefix(r"\g<").and_then(|name| name.strip_suffix('>')) {
            Some(name) => pattern.group_index(name),
            None => reference.strip_prefix('\\').and_then(|digits| digits.parse().ok()),
        };
        match index.filter(|&index| index <= pattern.group_count()) {
            Some(index) => Ok(group(&found, index, &subject)),
            None => Err(not_a_group(reference)),
        }
    };
    references.iter().map(referenced).collect()
}

fn find_all(_: &Scope, input: &Value, args: &Args) -> Result<Value> {
    let [pattern, multiline, ignore_case] = args.bind(["regex", "multiline", "ignorecase"])?;
    let (pattern, subject) = (compile(string(required(pattern, "regex")?)?, ignore_case, multiline)?, subject(input));
    let item = |found: Match| {
        let text = |index| group(&found, index, &subject).unwrap_or_else(|| "".into());
        match pattern.group_count() {
            count @ (0 | 1) => text(count),
            count => Value::tuple((1..=count).map(text)),
        }
    };
    pattern.matches(subject.as_bytes()).map(|found| Ok(item(found?))).collect()
}
