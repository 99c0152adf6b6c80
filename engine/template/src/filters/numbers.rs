//! Conversions to numbers, rounding and mathematics.

use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::Signed;
use playbox_value::{Args, Result, Value, bail};

use crate::jinja::support::{given, integer, integer_or, not_one_of, number, simple, string_or, wrong_type};
use crate::jinja::{Library, Scope, Takes};

pub fn register(library: &mut Library) {
    library.filter("int", int).takes(Takes::Containers);
    library.filter("float", |_, input, args| {
        let [default] = args.bind(["default"])?;
        Ok(to_float(input).map_or_else(|| default.cloned().unwrap_or(Value::Float(0.0)), Value::Float))
    });
    simple(library, "abs", |input| match input {
        Value::TimeDelta(delta) => {
            Ok(playbox_value::TimeDelta { microseconds: delta.microseconds.saturating_abs() }.into())
        }
        _ if let Some(whole) = input.to_big() => Value::integer(whole.abs()),
        _ => Ok(Value::Float(number(input)?.abs())),
    });
    library.filter("round", round);
    library.filter("pow", |_, input, args| finite(operand(input)?.powf(operand(args.require(["y"])?[0])?)));
    library.filter("root", |_, input, args| match args.bind(["base"])?[0].map_or(Ok(2.0), to_number)? {
        2.0 => finite(operand(input)?.sqrt()),
        base => finite(operand(input)?.powf(1.0 / base)),
    });
    library.filter("log", |_, input, args| match args.bind(["base"])?[0].map_or(Ok(std::f64::consts::E), number)? {
        10.0 => finite(operand(input)?.log10()),
        0.0 => bail!("the base must be positive"),
        base => finite(operand(input)?.ln() / base.ln()),
    });
}

fn operand(value: &Value) -> Result<f64> {
    value.as_f64().ok_or_else(|| crate::jinja::support::against_rule("it can only be used on numbers", value))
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

/// Python's `int(text, base)`. `None` if it is not a number in that base.
fn parse_integer(text: &str, base: i128) -> Result<Option<Value>> {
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
    Value::parse_integer(&format!("{sign}{digits}"), base)
}

/// Python's `int(value)`.
pub fn to_whole(value: &Value) -> Result<Value> {
    let whole = match value {
        Value::Str(text) => parse_integer(text, 10)?,
        Value::Bytes(bytes) => parse_integer(&String::from_utf8_lossy(bytes), 10)?,
        Value::Float(number) => Value::truncated(*number),
        Value::Big(_) => Some(value.clone()),
        _ => value.as_int().map(Value::Int),
    };
    whole.ok_or_else(|| wrong_type("an integer", value))
}

/// As [`to_whole`], for a count or a position.
pub fn to_integer(value: &Value) -> Result<i128> {
    integer(&to_whole(value)?)
}

fn to_float(value: &Value) -> Option<f64> {
    match value {
        Value::Str(text) => plain_digits(text)?.parse().ok(),
        Value::Bytes(bytes) => to_float(&str::from_utf8(bytes).ok()?.into()),
        _ => value.as_f64(),
    }
}

/// Python's `float(value)`.
pub fn to_number(value: &Value) -> Result<f64> {
    to_float(value).ok_or_else(|| wrong_type("a number", value))
}

fn int(_: &Scope, input: &Value, args: &Args) -> Result<Value> {
    let [default, base] = args.bind(["default", "base"])?;
    let exact = match input.as_str() {
        Some(text) => parse_integer(text, integer_or(base, 10)?)?,
        None if input.as_f64().is_some_and(f64::is_infinite) => bail!("infinity cannot be an integer"),
        None => to_whole(input).ok(),
    };
    let whole = exact.or_else(|| Value::truncated(to_float(input)?));
    Ok(whole.or_else(|| default.cloned()).unwrap_or(Value::Int(0)))
}

fn round(_: &Scope, input: &Value, args: &Args) -> Result<Value> {
    let [precision, method] = args.bind(["precision", "method"])?;
    let (method, places) = (string_or(method, "common")?, integer_or(precision, 0)?);
    if let Some(whole) = input.to_big().filter(|_| method == "common") {
        return round_integer(&whole, places.min(0).unsigned_abs());
    }
    let (value, places) = (number(input)?, places.clamp(-308, 400) as i32);
    let scale = 10_f64.powf(places.into());
    // Adding zero drops the sign of -0.0, which Python loses on the way through an integer.
    Ok(match method {
        "ceil" | "floor" if !value.is_finite() => bail!("{value} cannot be rounded up or down"),
        "ceil" => Value::Float(((value * scale).ceil() + 0.0) / scale),
        "floor" => Value::Float(((value * scale).floor() + 0.0) / scale),
        "common" if precision.is_some() && given(precision).is_none() => {
            Value::truncated(value.round_ties_even()).into()
        }
        // Formatting rounds the exact binary value, as Python does.
        "common" if places >= 0 => format!("{value:.*}", places as usize).parse().unwrap_or(value).into(),
        "common" => {
            let unit = 10_f64.powf((-places).into());
            Value::Float((value / unit).round_ties_even() * unit)
        }
        other => return Err(not_one_of("the method", other, &["common", "ceil", "floor"])),
    })
}

/// To a multiple of a power of ten, with halves going to the even one.
fn round_integer(whole: &BigInt, zeros: u128) -> Result<Value> {
    if zeros > whole.bits().into() {
        return Ok(Value::Int(0));
    }
    let unit = BigInt::from(10).pow(zeros as u32);
    let (below, rest) = whole.div_mod_floor(&unit);
    let up = &rest * 2 > unit || rest * 2 == unit && below.is_odd();
    Value::integer((below + u8::from(up)) * unit)
}
