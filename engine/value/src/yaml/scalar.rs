//! The types that YAML 1.1 gives to unquoted scalars: word booleans, octal, base 60, timestamps.

use jiff::civil;
use jiff::tz::Offset;

use crate::Value;
use crate::value::DateTime;

/// The value of an unquoted scalar, or `None` if it is a string.
pub fn resolve_plain(text: &str) -> Option<Value> {
    match text {
        "" | "~" | "null" | "Null" | "NULL" => Some(Value::None),
        "yes" | "Yes" | "YES" | "true" | "True" | "TRUE" | "on" | "On" | "ON" => Some(Value::Bool(true)),
        "no" | "No" | "NO" | "false" | "False" | "FALSE" | "off" | "Off" | "OFF" => Some(Value::Bool(false)),
        _ if text.starts_with(|first: char| first.is_ascii_digit() || "+-.".contains(first)) => {
            integer(text).or_else(|| float(text).map(Value::Float)).or_else(|| timestamp(text))
        }
        _ => None,
    }
}

/// For text that [`resolve_plain`] gives no value: whether it is written as a number or a date all the same.
pub(super) fn is_out_of_range(text: &str) -> bool {
    const SHAPES: &str = r"(?x)
        [-+]? (?: 0b[01_]+ | 0x[\da-fA-F_]+ | 0[0-7_]* | [1-9][\d_]* (?: :[0-5]?\d )* )
        | \d{4}-\d\d-\d\d
        | \d{4}-\d\d?-\d\d? (?: [Tt] | [ \t]+ ) \d\d?:\d\d:\d\d (?: \.\d* )? (?: [ \t]* (?: Z | [-+]\d\d? (?: :\d\d )? ) )?";
    let has_shape = || {
        let shapes = playbox_pattern::compile(SHAPES, playbox_pattern::Flags { ascii: true, ..Default::default() });
        shapes.is_ok_and(|shapes| matches!(shapes.match_whole(text), Ok(Some(_))))
    };
    // This spares ordinary strings the pattern.
    let is_suspect = text.len() > 1000 || text.ends_with('_') || text.as_bytes().get(4) == Some(&b'-');
    is_suspect && text.starts_with(|first| matches!(first, '0'..='9' | '-' | '+')) && has_shape()
}

fn split_sign(text: &str) -> (i8, &str) {
    match text.strip_prefix('-') {
        Some(rest) => (-1, rest),
        None => (1, text.strip_prefix('+').unwrap_or(text)),
    }
}

fn is_digits(text: &str, radix: u32) -> bool {
    text.chars().all(|character| character.is_digit(radix) || character == '_')
}

fn digits(text: &str, radix: u32) -> Option<Value> {
    is_digits(text, radix).then(|| Value::parse_integer(&text.replace('_', ""), radix).ok()?)?
}

/// Decimal digits, then any number of `:59` groups.
fn base_sixty(text: &str) -> Option<Value> {
    let mut groups = text.split(':');
    let first = digits(groups.next().filter(|first| !first.starts_with('_'))?, 10)?;
    groups.try_fold(first, |total, group| {
        let number = field(group, 1, 2).filter(|number| *number < 60)?;
        Value::integer(total.to_big()? * 60 + number).ok()
    })
}

pub(super) fn integer(text: &str) -> Option<Value> {
    let (sign, text) = split_sign(text);
    let magnitude = match text.as_bytes() {
        [b'0', b'b', ..] => digits(&text[2..], 2),
        [b'0', b'x', ..] => digits(&text[2..], 16),
        [b'0', ..] => digits(text, 8),
        _ => base_sixty(text),
    };
    Value::integer(magnitude?.to_big()? * sign).ok()
}

/// A float needs a point, and its exponent needs a sign.
pub(super) fn float(text: &str) -> Option<f64> {
    let (sign, unsigned) = split_sign(text);
    let (whole, rest) = unsigned.split_once('.')?;
    let (fraction, exponent) = rest.split_once(['e', 'E']).map_or((rest, None), |(left, right)| (left, Some(right)));
    let magnitude = match (whole, rest) {
        ("", "inf" | "Inf" | "INF") => f64::INFINITY,
        ("", "nan" | "NaN" | "NAN") if unsigned == text => f64::NAN,
        ("", _) if unsigned != text || fraction.starts_with('_') => return None,
        _ if !is_digits(fraction, 10) || whole.starts_with('_') => return None,
        _ if whole.contains(':') && exponent.is_none() => {
            format!("{}.{}", base_sixty(whole)?, fraction.replace('_', "")).parse().ok()?
        }
        _ if exponent.is_some_and(|exponent| !exponent.starts_with(['+', '-']) || exponent.contains('_')) => {
            return None;
        }
        _ => unsigned.replace('_', "").parse().ok().filter(|_| is_digits(whole, 10))?,
    };
    Some(magnitude * f64::from(sign))
}

/// A number of `shortest` to `longest` digits.
fn field(text: &str, shortest: usize, longest: usize) -> Option<i16> {
    let fits = (shortest..=longest).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_digit());
    fits.then(|| text.parse().ok())?
}

pub(super) fn timestamp(text: &str) -> Option<Value> {
    let (date, time) = text.split_once(['T', 't', ' ', '\t']).map_or((text, None), |(date, time)| (date, Some(time)));
    let (year, rest) = date.split_once('-')?;
    let (month, day) = rest.split_once('-')?;
    let shortest = if time.is_some() { 1 } else { 2 };
    let year = field(year, 4, 4).filter(|year| *year > 0)?;
    let date = civil::Date::new(year, field(month, shortest, 2)? as i8, field(day, shortest, 2)? as i8).ok()?;
    let Some(time) = time.map(str::trim_start) else { return Some(Value::Date(date)) };

    let (clock, zone) = time.split_at(time.find(['Z', '+', '-', ' ', '\t']).unwrap_or(time.len()));
    let (clock, fraction) = clock.split_once('.').unwrap_or((clock, ""));
    let (hour, rest) = clock.split_once(':')?;
    let (minute, second) = rest.split_once(':')?;
    let microsecond: i32 =
        fraction.bytes().all(|byte| byte.is_ascii_digit()).then(|| format!("{fraction:0<6.6}").parse().ok())??;
    let (hour, minute, second) = (field(hour, 1, 2)? as i8, field(minute, 2, 2)? as i8, field(second, 2, 2)? as i8);
    let time = civil::Time::new(hour, minute, second, microsecond * 1000).ok()?;
    let offset = match zone.trim_start() {
        "" => None,
        "Z" => Some(Offset::UTC),
        zone => Some(offset(zone)?),
    };
    Some(Value::DateTime(DateTime::new(date.to_datetime(time), offset)))
}

fn offset(zone: &str) -> Option<Offset> {
    let (sign, unsigned) = split_sign(zone);
    let (hours, minutes) = unsigned.split_once(':').unwrap_or((unsigned, "00"));
    let minutes = i32::from(field(hours, 1, 2)? * 60 + field(minutes, 2, 2)?);
    Offset::from_seconds(i32::from(sign) * minutes * 60).ok().filter(|_| unsigned != zone && minutes < 24 * 60)
}
