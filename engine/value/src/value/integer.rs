//! Integers of any size, up to [`limits::INTEGER_BITS`]. Those that fit in 128 bits never leave [`Value::Int`].

use std::sync::Arc;

use num_bigint::BigInt;
use num_traits::{FromPrimitive, Num};

use super::Value;
use crate::{Error, Result, limits};

pub fn integer_too_large() -> Error {
    Error::limit(format!("the integer has more than {} bits", limits::INTEGER_BITS))
}

impl Value {
    pub fn integer(number: BigInt) -> Result<Value> {
        match i128::try_from(&number) {
            Ok(small) => Ok(Value::Int(small)),
            Err(_) if number.bits() > limits::INTEGER_BITS => Err(integer_too_large()),
            Err(_) => Ok(Value::Big(Arc::new(number))),
        }
    }

    /// Reads a sign and digits. `None` if there is anything else.
    pub fn parse_integer(text: &str, radix: u32) -> Result<Option<Value>> {
        if let Ok(small) = i128::from_str_radix(text, radix) {
            return Ok(Some(Value::Int(small)));
        }
        let digits = text.strip_prefix(['-', '+']).unwrap_or(text);
        if digits.is_empty() || !digits.chars().all(|digit| digit.is_digit(radix)) {
            return Ok(None);
        }
        // Reading takes quadratic time, and each digit is at least a bit.
        if digits.trim_start_matches('0').len() as u64 > limits::INTEGER_BITS {
            return Err(integer_too_large());
        }
        BigInt::from_str_radix(text, radix).ok().map(Value::integer).transpose()
    }

    /// The whole part of a finite float.
    pub fn truncated(number: f64) -> Option<Value> {
        Value::integer(BigInt::from_f64(number)?).ok()
    }

    /// An integer of any size, or a boolean as 0 or 1.
    pub fn to_big(&self) -> Option<BigInt> {
        match self {
            Value::Big(number) => Some(BigInt::clone(number)),
            _ => self.as_int().map(BigInt::from),
        }
    }

    /// Whether this is an integer of any size. A boolean is not.
    pub fn is_integer(&self) -> bool {
        matches!(self, Value::Int(_) | Value::Big(_))
    }

    /// Whether this is an integer or a float. A boolean is not.
    pub fn is_number(&self) -> bool {
        self.is_integer() || matches!(self, Value::Float(_))
    }

    /// Whether this is an integer that most readers of JSON would round.
    pub fn is_past_64_bits(&self) -> bool {
        match self {
            Value::Int(number) => !(i128::from(i64::MIN)..=i128::from(u64::MAX)).contains(number),
            _ => self.is_integer(),
        }
    }
}
