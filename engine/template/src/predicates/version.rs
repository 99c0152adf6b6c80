//! The `version` test. Each scheme turns a version into a list that Python's rules then compare.

use std::cmp::Ordering::{Equal, Greater, Less};

use playbox_value::{Args, Error, Result, Value, bail};

use crate::jinja::support::{compile, flag, given, not_one_of, required, string, string_or};
use crate::jinja::{Library, Scope};

pub fn register(library: &mut Library) {
    library.test("version", version);
    library.test("version_compare", version);
}

fn version(_: &Scope, input: &Value, args: &Args) -> Result<bool> {
    let [other, operator, strict, scheme] = args.bind(["version", "operator", "strict", "version_type"])?;
    if given(strict).is_some() && given(scheme).is_some() {
        bail!("strict and version_type cannot be given together");
    }
    let read = match string_or(scheme, if flag(strict, false) { "strict" } else { "loose" })? {
        "loose" => loose,
        "strict" => self::strict,
        "semver" | "semantic" => semantic,
        "pep440" => pep440,
        other => return Err(not_one_of("version_type", other, &["loose", "strict", "semver", "semantic", "pep440"])),
    };
    let accepted: &[_] = match operator.map_or(Ok("eq"), string)? {
        "==" | "=" | "eq" => &[Equal],
        "!=" | "<>" | "ne" => &[Less, Greater],
        "<" | "lt" => &[Less],
        "<=" | "le" => &[Less, Equal],
        ">" | "gt" => &[Greater],
        ">=" | "ge" => &[Greater, Equal],
        other => return Err(not_one_of("the operator", other, &["==", "!=", "<", "<=", ">", ">="])),
    };
    let other = required(other, "version")?;
    if !input.is_truthy() {
        bail!("the input's version value cannot be empty");
    }
    if !other.is_truthy() {
        bail!("the version to compare against cannot be empty");
    }
    let order = read(&input.to_str())?.compare(&read(&other.to_str())?);
    let order = order.map_err(|_| {
        Error::new(format!("cannot compare {input:?} with {other:?}: one has letters where the other has a number"))
    })?;
    Ok(accepted.contains(&order))
}

fn part(text: &str) -> Value {
    Value::parse_integer(text, 10)
        .ok()
        .flatten()
        .filter(|_| !text.starts_with(['-', '+']))
        .unwrap_or_else(|| text.into())
}

/// Runs of digits, of lower-case letters and of anything else, without the dots.
fn loose(text: &str) -> Result<Value> {
    let class = |byte: &u8| (byte.is_ascii_digit(), byte.is_ascii_lowercase());
    let runs =
        text.split('.').flat_map(|piece| piece.as_bytes().chunk_by(move |left, right| class(left) == class(right)));
    Ok(runs.map(|run| part(&String::from_utf8_lossy(run))).collect())
}

/// The groups of a pattern that must match all of a version. One that took no part is empty.
fn fields<'a, const N: usize>(pattern: &str, text: &'a str, scheme: &str) -> Result<[&'a str; N]> {
    let Some(found) = compile(pattern, None, None)?.match_whole(text)? else {
        bail!("'{text}' is not a valid {scheme} version")
    };
    Ok(std::array::from_fn(|index| found.text(index + 1, text).unwrap_or_default()))
}

fn number(digits: &str) -> Value {
    if digits.is_empty() { Value::Int(0) } else { part(digits) }
}

fn strict(text: &str) -> Result<Value> {
    let [major, minor, patch, stage, serial] = fields(r"(?a)(\d+)\.(\d+)(?:\.(\d+))?(?:([ab])(\d+))?", text, "strict")?;
    Ok(vec![number(major), number(minor), number(patch), stage.is_empty().into(), stage.into(), number(serial)].into())
}

fn semantic(text: &str) -> Result<Value> {
    const PATTERN: &str = r"(?ax) (0|[1-9]\d*) \. (0|[1-9]\d*) \. (0|[1-9]\d*)
        (?: - ( (?:0|[1-9]\d*|\d*[a-zA-Z-][\da-zA-Z-]*) (?: \. (?:0|[1-9]\d*|\d*[a-zA-Z-][\da-zA-Z-]*) )* ) )?
        (?: \+ [\da-zA-Z-]+ (?: \. [\da-zA-Z-]+ )* )?";
    let [major, minor, patch, stage] = fields(PATTERN, text, "semantic")?;
    let identifiers = stage.split('.').map(part).map(|part| vec![part.as_str().is_some().into(), part]);
    Ok(vec![number(major), number(minor), number(patch), stage.is_empty().into(), identifiers.collect()].into())
}

fn pep440(text: &str) -> Result<Value> {
    const PATTERN: &str = r"(?aix) v? (?: (\d+) ! )? (\d+ (?: \.\d+ )*)
        (?: [-_.]? (alpha|a|beta|b|preview|pre|c|rc) [-_.]? (\d*) )?
        ( -\d+ | [-_.]? (?:post|rev|r) [-_.]? \d* )? ( [-_.]? dev [-_.]? \d* )?
        (?: \+ ([a-z\d]+ (?: [-_.][a-z\d]+ )*) )?";
    let text = text.trim().to_lowercase();
    let [epoch, release, stage, serial, post, development, local] = fields(PATTERN, &text, "PEP 440")?;
    let mut release: Vec<_> = release.split('.').map(number).collect();
    while release.pop_if(|last| !last.is_truthy()).is_some() {}
    let rank = match stage {
        "" if post.is_empty() && !development.is_empty() => 0,
        "a" | "alpha" => 1,
        "b" | "beta" => 2,
        "" => 4,
        _ => 3,
    };
    let trailing_number = |text: &str| number(text.trim_start_matches(|next: char| !next.is_ascii_digit()));
    let local = local.split_terminator(['-', '_', '.']).map(part).map(|part| vec![part.is_integer().into(), part]);
    let before_release = [number(epoch), release.into(), rank.into(), number(serial)];
    let after =
        [(!post.is_empty()).into(), trailing_number(post), development.is_empty().into(), trailing_number(development)];
    Ok(before_release.into_iter().chain(after).chain([local.collect()]).collect())
}
