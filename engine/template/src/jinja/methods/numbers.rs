//! The attributes and methods of integers and floats.

use num_bigint::{BigInt, Sign};
use num_traits::float::FloatCore;
use num_traits::{Signed, Zero};
use playbox_value::{Args, Error, Result, Value, bail};

use super::{integer, string};
use crate::jinja::support::{bounded_text, flag, not_one_of, required};

pub const OF_INTEGERS: [&str; 7] =
    ["bit_length", "bit_count", "to_bytes", "from_bytes", "is_integer", "as_integer_ratio", "conjugate"];
pub const OF_FLOATS: [&str; 5] = ["hex", "fromhex", "is_integer", "as_integer_ratio", "conjugate"];

pub fn attribute(value: &Value, name: &str) -> Option<Value> {
    match (value, name) {
        (Value::Float(_), "real") => Some(value.clone()),
        (Value::Float(_), "imag") => Some(0.0.into()),
        (Value::Float(_), _) => None,
        (_, "real" | "numerator") => Value::integer(value.to_big()?).ok(),
        (_, "imag") => Some(0.into()),
        (_, "denominator") => Some(1.into()),
        _ => None,
    }
}

pub fn of_integer(number: BigInt, name: &str, args: &Args) -> Result<Value> {
    match name {
        "to_bytes" => return to_bytes(&number, args),
        "from_bytes" => return from_bytes(args),
        _ => args.bind([])?,
    };
    Ok(match name {
        "bit_length" => number.bits().into(),
        "bit_count" => number.magnitude().count_ones().into(),
        "is_integer" => true.into(),
        "as_integer_ratio" => Value::tuple([Value::integer(number)?, 1.into()]),
        _ => Value::integer(number)?,
    })
}

pub fn of_float(number: f64, name: &str, args: &Args) -> Result<Value> {
    if name == "fromhex" {
        let text = string(args.require(["string"])?[0])?;
        return from_hexadecimal(text).map(Value::from).ok_or_else(|| Error::new("that is no hexadecimal float"));
    }
    args.bind([])?;
    Ok(match name {
        "is_integer" => (number.fract() == 0.0).into(),
        "hex" => hexadecimal(number).into(),
        "as_integer_ratio" => ratio(number)?,
        _ => number.into(),
    })
}

fn is_little_endian(order: Option<&Value>) -> Result<bool> {
    match order.map_or(Ok("big"), string)? {
        order @ ("big" | "little") => Ok(order == "little"),
        other => Err(not_one_of("byteorder", other, &["big", "little"])),
    }
}

fn to_bytes(number: &BigInt, args: &Args) -> Result<Value> {
    let [length, order, signed] = args.bind(["length", "byteorder", "signed"])?;
    let Ok(length) = usize::try_from(length.map_or(Ok(1), integer)?) else { bail!("the length must not be negative") };
    let mut bytes = match flag(signed, false) {
        _ if number.is_zero() => Vec::new(),
        true => number.to_signed_bytes_le(),
        false if number.is_negative() => bail!("a negative number needs signed=true"),
        false => number.to_bytes_le().1,
    };
    if bytes.len() > length {
        bail!("the number does not fit in {length} bytes");
    }
    bytes.resize(bounded_text(length)?, if number.is_negative() { 0xff } else { 0 });
    if !is_little_endian(order)? {
        bytes.reverse();
    }
    Ok(Value::Bytes(bytes.into()))
}

fn from_bytes(args: &Args) -> Result<Value> {
    let [bytes, order, signed] = args.bind(["bytes", "byteorder", "signed"])?;
    let byte = |item: &Value| u8::try_from(integer(item)?).map_err(|_| Error::new("a byte must be from 0 to 255"));
    let mut bytes = required(bytes, "bytes")?.iterate()?.iter().map(byte).collect::<Result<Vec<_>>>()?;
    if is_little_endian(order)? {
        bytes.reverse();
    }
    Value::integer(match flag(signed, false) {
        true => BigInt::from_signed_bytes_be(&bytes),
        false => BigInt::from_bytes_be(Sign::Plus, &bytes),
    })
}

fn hexadecimal(number: f64) -> String {
    let (sign, bits) = (if number.is_sign_negative() { "-" } else { "" }, number.abs().to_bits());
    let (exponent, fraction) = ((bits >> 52) as i64, bits & ((1 << 52) - 1));
    match bits {
        _ if !number.is_finite() => playbox_value::float_repr(number),
        0 => format!("{sign}0x0.0p+0"),
        _ => format!("{sign}0x{}.{fraction:013x}p{:+}", exponent.min(1), exponent.max(1) - 1023),
    }
}

/// Undoes [`hexadecimal`]. `None` also for a number that is too large.
fn from_hexadecimal(text: &str) -> Option<f64> {
    let text = text.trim().to_ascii_lowercase();
    let unsigned = text.strip_prefix(['-', '+']).unwrap_or(&text);
    if matches!(unsigned, "inf" | "infinity" | "nan") {
        return text.parse().ok();
    }
    let unsigned = unsigned.strip_prefix("0x").unwrap_or(unsigned);
    let (digits, exponent) = unsigned.split_once('p').unwrap_or((unsigned, "0"));
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let digits = Some([whole, fraction].concat()).filter(|it| it.bytes().all(|byte| byte.is_ascii_hexdigit()))?;
    let mantissa = BigInt::parse_bytes(digits.as_bytes(), 16)?;
    let exponent = exponent.parse::<i64>().ok()?.saturating_sub(4 * fraction.len() as i64);
    // Past these, every number is zero or too large.
    let exponent = exponent.clamp(-1100 - mantissa.bits() as i64, 1100);
    // The same number in decimal digits is exact, and Rust's parser rounds those correctly.
    let decimal = match exponent {
        0.. => (mantissa << exponent).to_string(),
        _ => format!("{}e{exponent}", mantissa * BigInt::from(5).pow(u32::try_from(-exponent).ok()?)),
    };
    let size = decimal.parse::<f64>().ok().filter(|size| size.is_finite())?;
    Some(if text.starts_with('-') { -size } else { size })
}

/// The exact value, in lowest terms.
fn ratio(number: f64) -> Result<Value> {
    if !number.is_finite() {
        bail!("{number} is not a ratio of integers");
    }
    let (mantissa, exponent, sign) = FloatCore::integer_decode(number);
    let exponent = if mantissa == 0 { 0 } else { i64::from(exponent) };
    let (above, below) = (BigInt::from(mantissa) << exponent.max(0), BigInt::from(1) << (-exponent).max(0));
    let shared = above.trailing_zeros().min(below.trailing_zeros()).unwrap_or(0);
    Ok(Value::tuple([Value::integer((above >> shared) * sign)?, Value::integer(below >> shared)?]))
}
