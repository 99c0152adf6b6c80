//! Sizes in bytes, to and from the way that people write them.

use playbox_value::{Args, Result, Value, bail};

use super::numbers::to_number;
use crate::jinja::support::{flag, given, number, string_or};
use crate::jinja::{Library, Scope};

const PREFIXES: [(char, &str); 9] = [
    ('B', ""),
    ('K', "kilo"),
    ('M', "mega"),
    ('G', "giga"),
    ('T', "tera"),
    ('P', "peta"),
    ('E', "exa"),
    ('Z', "zetta"),
    ('Y', "yotta"),
];

pub fn register(library: &mut Library) {
    library.filter("filesizeformat", file_size);
    library.filter("human_readable", human_readable);
    library.filter("human_to_bytes", human_to_bytes);
}

fn file_size(_: &Scope, input: &Value, args: &Args) -> Result<Value> {
    let [binary] = args.bind(["binary"])?;
    let (size, binary) = (to_number(input)?, flag(binary, false));
    let base: f64 = if binary { 1024.0 } else { 1000.0 };
    if size < base {
        return Ok(if size == 1.0 { "1 Byte".into() } else { format!("{} Bytes", size as i128).into() });
    }
    let power = (1..8).find(|power| size < base.powi(power + 1)).unwrap_or(8);
    let prefix = if power == 1 && !binary { 'k' } else { PREFIXES[power as usize].0 };
    Ok(format!("{:.1} {prefix}{}B", base * size / base.powi(power + 1), if binary { "i" } else { "" }).into())
}

fn human_readable(_: &Scope, input: &Value, args: &Args) -> Result<Value> {
    let [bits, unit] = args.bind(["isbits", "unit"])?;
    let size = number(input).map_err(|error| error.context("failed on bad input"))?;
    let unit = string_or(unit, "")?.to_uppercase();
    let fits = |&power: &i32| {
        if unit.is_empty() { size >= 1024_f64.powi(power) } else { unit.chars().eq([PREFIXES[power as usize].0]) }
    };
    let power = (1..=8).rev().find(fits).unwrap_or(0);
    let word = if flag(bits, false) { "bits" } else { "Bytes" };
    let suffix = if power == 0 { word.to_owned() } else { format!("{}{}", PREFIXES[power as usize].0, &word[..1]) };
    let amount = format!("{:.2}", size / 1024_f64.powi(power)).to_lowercase();
    Ok(format!("{amount} {suffix}").into())
}

fn human_to_bytes(_: &Scope, input: &Value, args: &Args) -> Result<Value> {
    let [default_unit, bits] = args.bind(["default_unit", "isbits"])?;
    let text = input.to_str();
    let rest = text.trim_start_matches(|next: char| next.is_ascii_digit() || next == '.');
    let digits = &text[..text.len() - rest.len()];
    let Some(amount) = digits.parse::<f64>().ok().filter(|_| !digits.ends_with('.')) else {
        bail!("'{text}' is not a size, such as 10 or 1.5 GB");
    };
    let unit = match rest.trim() {
        "" => given(default_unit).map_or("B".into(), Value::to_str),
        unit => unit.into(),
    };
    let (letter, word) = if flag(bits, false) { ('b', "bit") } else { ('B', "byte") };
    let names = |&(prefix, long): &(char, &str)| {
        unit.eq_ignore_ascii_case(&prefix.to_string())
            || unit.eq_ignore_ascii_case(&format!("{long}{word}"))
            || prefix != 'B' && unit == format!("{prefix}{letter}")
    };
    let Some(power) = PREFIXES.iter().position(names) else {
        bail!("'{unit}' is not a unit; write it like M, M{letter} or mega{word}");
    };
    super::numbers::to_whole(&(amount * 1024_f64.powi(power as i32)).round_ties_even().into())
}
