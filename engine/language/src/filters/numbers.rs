//! Conversions to numbers, rounding and mathematics.

use super::support::{given, integer_or, not_one_of, number, simple, string_or, wrong_type};
use crate::template::{Args, Library, Scope, Takes};
use crate::{Error, Result, Value, bail};

pub fn register(library: &mut Library) {
    library.filter("int", int).takes(Takes::Containers);
    library.filter("float", |_, input, args| {
        let [default] = args.bind(["default"])?;
        Ok(to_float(input).map_or_else(|| default.cloned().unwrap_or(Value::Float(0.0)), Value::Float))
    });
    simple(library, "abs", |input| match input {
        Value::TimeDelta(delta) => {
            Ok(crate::value::TimeDelta { microseconds: delta.microseconds.saturating_abs() }.into())
        }
        _ if let Some(whole) = input.as_int().and_then(i128::checked_abs) => Ok(Value::Int(whole)),
        _ => Ok(Value::Float(number(input)?.abs())),
    });
    library.filter("round", round);
    library.filter("pow", |_, input, args| finite(number(input)?.powf(number(args.require(["y"])?[0])?)));
    library.filter("root", |_, input, args| match args.bind(["base"])?[0].map_or(Ok(2.0), to_number)? {
        2.0 => finite(number(input)?.sqrt()),
        base => finite(number(input)?.powf(1.0 / base)),
    });
    library.filter("log", |_, input, args| match args.bind(["base"])?[0].map_or(Ok(std::f64::consts::E), number)? {
        10.0 => finite(number(input)?.log10()),
        base => finite(number(input)?.ln() / base.ln()),
    });
}

fn finite(result: f64) -> Result<Value> {
    if result.is_finite() { Ok(result.into()) } else { bail!("the result is not a finite real number") }
}

/// Trims a number and drops the underscores between its digits. Digits of any script become ASCII.
fn plain_digits(text: &str) -> Option<String> {
    let text = text.trim();
    let is_digit = |next: Option<char>| next.is_some_and(char::is_alphanumeric);
    let separates =
        |(at, _): (usize, &str)| is_digit(text[..at].chars().next_back()) && is_digit(text[at + 1..].chars().next());
    text.match_indices('_').all(separates).then(|| text.chars().filter(|&next| next != '_').map(ascii_digit).collect())
}

/// Unicode keeps decimal digits in runs of ten that start at zero.
fn ascii_digit(character: char) -> char {
    let is_decimal = |character: &char| {
        let digit = playbox_pattern::compile(r"\d", playbox_pattern::Flags::default());
        digit.and_then(|digit| digit.is_found(character.to_string())).unwrap_or(false)
    };
    if character.is_ascii() || !is_decimal(&character) {
        return character;
    }
    char::from(b'0' + (('\0'..character).rev().take_while(is_decimal).count() % 10) as u8)
}

fn too_large() -> Error {
    Error::limit("the integer does not fit in 128 bits")
}

/// Python's `int(text, base)`. `None` if it is not a number in that base.
fn parse_integer(text: &str, base: i128) -> Result<Option<i128>> {
    let Some(text) = plain_digits(text).map(|text| text.to_ascii_lowercase()) else { return Ok(None) };
    let (sign, unsigned) = text.split_at(usize::from(text.starts_with(['-', '+'])));
    let (base, digits) = match (base, unsigned.split_at_checked(2)) {
        (0 | 16, Some(("0x", digits))) => (16, digits),
        (0 | 8, Some(("0o", digits))) => (8, digits),
        (0 | 2, Some(("0b", digits))) => (2, digits),
        (0, _) => (10, unsigned),
        (2..=36, _) => (base as u32, unsigned),
        _ => return Ok(None),
    };
    if digits.is_empty() || !digits.chars().all(|digit| digit.is_digit(base)) {
        return Ok(None);
    }
    i128::from_str_radix(&format!("{sign}{digits}"), base).map(Some).map_err(|_| too_large())
}

/// Python's `int(value)`.
pub fn to_integer(value: &Value) -> Result<i128> {
    let whole = match value {
        Value::Str(text) => parse_integer(text, 10)?,
        Value::Float(number) => truncate(*number)?,
        _ => value.as_int(),
    };
    whole.ok_or_else(|| wrong_type("an integer", value))
}

fn truncate(number: f64) -> Result<Option<i128>> {
    if number.is_finite() && number.abs() >= i128::MAX as f64 {
        return Err(too_large());
    }
    Ok(number.is_finite().then_some(number as i128))
}

fn to_float(value: &Value) -> Option<f64> {
    value.as_str().map_or_else(|| value.as_f64(), |text| plain_digits(text)?.parse().ok())
}

/// Python's `float(value)`.
pub fn to_number(value: &Value) -> Result<f64> {
    to_float(value).ok_or_else(|| wrong_type("a number", value))
}

fn int(_: &Scope, input: &Value, args: &Args) -> Result<Value> {
    let [default, base] = args.bind(["default", "base"])?;
    let exact = match input.as_str() {
        Some(text) => parse_integer(text, integer_or(base, 10)?)?,
        None => input.as_int(),
    };
    let whole = if exact.is_some() { exact } else { to_float(input).map_or(Ok(None), truncate)? };
    Ok(whole.map_or_else(|| default.cloned().unwrap_or(Value::Int(0)), Value::Int))
}

fn round(_: &Scope, input: &Value, args: &Args) -> Result<Value> {
    let [precision, method] = args.bind(["precision", "method"])?;
    let (value, places) = (number(input)?, integer_or(precision, 0)?.clamp(-308, 400) as i32);
    let scale = 10_f64.powf(places.into());
    // Adding zero drops the sign of -0.0, which Python loses on the way through an integer.
    Ok(match (string_or(method, "common")?, input.as_int()) {
        ("ceil", _) => Value::Float(((value * scale).ceil() + 0.0) / scale),
        ("floor", _) => Value::Float(((value * scale).floor() + 0.0) / scale),
        ("common", Some(whole)) => round_integer(whole, places.min(0).unsigned_abs()).into(),
        ("common", None) if precision.is_some() && given(precision).is_none() => {
            truncate(value.round_ties_even())?.into()
        }
        // Formatting rounds the exact binary value, as Python does.
        ("common", None) if places >= 0 => format!("{value:.*}", places as usize).parse().unwrap_or(value).into(),
        ("common", None) => {
            let unit = 10_f64.powf((-places).into());
            Value::Float((value / unit).round_ties_even() * unit)
        }
        (other, _) => return Err(not_one_of("the method", other, &["common", "ceil", "floor"])),
    })
}

/// To a multiple of a power of ten, with halves going to the even one.
fn round_integer(whole: i128, zeros: u32) -> i128 {
    let Some(unit) = 10_i128.checked_pow(zeros) else { return 0 };
    let (below, rest) = (whole.div_euclid(unit), whole.rem_euclid(unit));
    let up = rest > unit - rest || rest == unit - rest && below % 2 != 0;
    (below + i128::from(up)).saturating_mul(unit)
}
