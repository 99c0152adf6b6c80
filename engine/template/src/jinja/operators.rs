//! Python's arithmetic and slices.

use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{Signed, ToPrimitive, Zero};
use playbox_value::{DateTime, Error, Result, Text, TimeDelta, Value, bail, integer_too_large, limits};

use super::{budget, markup, percent_format};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    FloorDivide,
    Modulo,
    Power,
}

use Operator::*;

impl Operator {
    pub fn symbol(self) -> &'static str {
        match self {
            Add => "+",
            Subtract => "-",
            Multiply => "*",
            Divide => "/",
            FloorDivide => "//",
            Modulo => "%",
            Power => "**",
        }
    }

    pub fn apply(self, left: &Value, right: &Value) -> Result<Value> {
        let (left, right) = (left.defined()?, right.defined()?);
        if let Some(result) = left.as_int().zip(right.as_int()).and_then(|(left, right)| self.on_small(left, right)) {
            return Ok(result);
        }
        if let (Some(left), Some(right)) = (left.to_big(), right.to_big()) {
            return self.on_integers(&left, &right);
        }
        if let (Some(left), Some(right)) = (left.as_f64(), right.as_f64()) {
            return self.on_floats(left, right).map(Value::Float);
        }
        match (self, left, right) {
            (Add, Value::Str(first), Value::Str(second)) if first.is_markup() || second.is_markup() => {
                playbox_value::check_text(first.len() + second.len())?;
                Ok(Text::markup([left, right].map(markup::escape_once).concat()).into())
            }
            (Modulo, Value::Str(format), _) if format.is_markup() => {
                percent_format(format, &markup::escaped(right)?).map(|text| Text::markup(text).into())
            }
            (Add, Value::Str(left), Value::Str(right)) => {
                playbox_value::check_text(left.len() + right.len())?;
                Ok([left.as_str(), right].concat().into())
            }
            (Add, Value::Bytes(left), Value::Bytes(right)) => {
                playbox_value::check_text(left.len() + right.len())?;
                Ok(Value::Bytes([&left[..], right].concat().into()))
            }
            (Add, Value::List(first), Value::List(second)) | (Add, Value::Tuple(first), Value::Tuple(second)) => {
                playbox_value::check_items(first.len() + second.len())?;
                Ok(same_kind(left, first.iter().chain(second)))
            }
            (Multiply, Value::Str(_) | Value::Bytes(_) | Value::List(_) | Value::Tuple(_), _)
                if let Some(times) = right.as_int() =>
            {
                repeat(left, times)
            }
            (Multiply, _, Value::Str(_) | Value::Bytes(_) | Value::List(_) | Value::Tuple(_))
                if let Some(times) = left.as_int() =>
            {
                repeat(right, times)
            }
            (_, Value::Big(_), Value::Float(_)) | (_, Value::Float(_), Value::Big(_)) => Err(not_a_float()),
            (Modulo, Value::Str(format), _) => percent_format(format, right).map(Value::from),
            _ => self.on_times(left, right).unwrap_or_else(|| Err(self.unsupported(left, right))),
        }
    }

    fn unsupported(self, left: &Value, right: &Value) -> Error {
        let (symbol, left, right) = (self.symbol(), left.type_name(), right.type_name());
        let error = Error::new(format!("unsupported operand type(s) for {symbol}: '{left}' and '{right}'"));
        match (self, left, right) {
            (Add, "str", "int" | "float") | (Add, "int" | "float", "str") => {
                error.with_hint("join text with `~`, or convert with `| int`")
            }
            (_, "str", "int" | "float") | (_, "int" | "float", "str") => {
                error.with_hint("convert the string with `| int` or `| float`")
            }
            _ => error,
        }
    }

    /// The usual cases, without allocating. Python rounds towards minus infinity.
    fn on_small(self, left: i128, right: i128) -> Option<Value> {
        let result = match self {
            Add => left.checked_add(right),
            Subtract => left.checked_sub(right),
            Multiply => left.checked_mul(right),
            FloorDivide if right > 0 => left.checked_div_euclid(right),
            Modulo if right > 0 => left.checked_rem_euclid(right),
            _ => None,
        };
        result.map(Value::Int)
    }

    fn on_integers(self, left: &BigInt, right: &BigInt) -> Result<Value> {
        budget::spend((left.bits() / 256 * right.bits() / 256) as usize)?;
        let float = |number: &BigInt| number.to_f64().filter(|number| number.is_finite()).ok_or_else(not_a_float);
        Value::integer(match self {
            Add => left + right,
            Subtract => left - right,
            Multiply => left * right,
            Divide | FloorDivide | Modulo if right.is_zero() => bail!("division by zero"),
            Divide => return quotient(left, right).map(Value::Float).ok_or_else(not_a_float),
            FloorDivide => left.div_floor(right),
            Modulo => left.mod_floor(right),
            Power if right.is_negative() => return self.on_floats(float(left)?, float(right)?).map(Value::Float),
            // For 0, 1 and -1, any two exponents past 0 that are both odd or both even give the same.
            Power if left.bits() <= 1 && !right.is_zero() => left.pow(2 + u32::from(right.is_odd())),
            Power => {
                let fits =
                    |exponent: &u32| left.bits().saturating_sub(1) * u64::from(*exponent) <= limits::INTEGER_BITS;
                left.pow(right.to_u32().filter(fits).ok_or_else(integer_too_large)?)
            }
        })
    }

    fn on_floats(self, left: f64, right: f64) -> Result<f64> {
        let remainder = || match left % right {
            0.0 => 0.0_f64.copysign(right),
            remainder if (remainder < 0.0) != (right < 0.0) => remainder + right,
            remainder => remainder,
        };
        Ok(match self {
            Add => left + right,
            Subtract => left - right,
            Multiply => left * right,
            Divide | FloorDivide | Modulo if right == 0.0 => bail!("division by zero"),
            Divide => left / right,
            FloorDivide => ((left - remainder()) / right).round(),
            Modulo => remainder(),
            Power => match left.powf(right) {
                power if power.is_finite() || !left.is_finite() || !right.is_finite() => power,
                _ => bail!("{left} ** {right} is not a real number in range"),
            },
        })
    }

    fn on_times(self, left: &Value, right: &Value) -> Option<Result<Value>> {
        let microseconds = |delta: &TimeDelta| Value::from(delta.microseconds);
        let midnight = |date: &jiff::civil::Date| DateTime::naive(date.at(0, 0, 0, 0));
        let signed = |delta: &TimeDelta| TimeDelta {
            microseconds: delta.microseconds.saturating_mul(if self == Add { 1 } else { -1 }),
        };
        Some(match (self, left, right) {
            (Subtract, Value::DateTime(left), Value::DateTime(right)) => Ok(left.since(right)?.into()),
            (Subtract, Value::Date(left), Value::Date(right)) => Ok(midnight(left).since(&midnight(right))?.into()),
            (Add | Subtract, Value::DateTime(moment), Value::TimeDelta(delta)) => {
                moment.shifted(signed(delta)).map(Value::from)
            }
            (Add | Subtract, Value::Date(date), Value::TimeDelta(delta)) => {
                midnight(date).shifted(signed(&delta.whole_days())).map(|moment| Value::Date(moment.civil.date()))
            }
            (Add, Value::TimeDelta(_), Value::DateTime(_) | Value::Date(_))
            | (Multiply, Value::Int(_) | Value::Float(_), Value::TimeDelta(_)) => self.apply(right, left),
            (Add | Subtract | Modulo, Value::TimeDelta(left), Value::TimeDelta(right)) => {
                self.apply(&microseconds(left), &microseconds(right)).and_then(duration)
            }
            (Divide, Value::TimeDelta(_), Value::Float(number)) if number.is_infinite() => return None,
            (Divide | FloorDivide, Value::TimeDelta(left), Value::TimeDelta(right)) => {
                self.apply(&microseconds(left), &microseconds(right))
            }
            (
                Multiply | Divide | FloorDivide,
                Value::TimeDelta(delta),
                Value::Bool(_) | Value::Int(_) | Value::Big(_),
            )
            | (Multiply | Divide, Value::TimeDelta(delta), Value::Float(_)) => {
                self.apply(&microseconds(delta), right).and_then(duration)
            }
            _ => return None,
        })
    }
}

fn not_a_float() -> Error {
    Error::new("the integer is too large for a float")
}

/// The float nearest to the exact quotient, which converting each side first would miss.
fn quotient(left: &BigInt, right: &BigInt) -> Option<f64> {
    let scale = right.bits() as i64 - left.bits() as i64 + 66;
    let (whole, rest) = (left.magnitude() << scale.max(0)).div_rem(&(right.magnitude() << (-scale).max(0)));
    // The last bit tells the rounding whether anything was cut off.
    let digits = (whole.to_u128()? | u128::from(!rest.is_zero())) as f64;
    let size = digits * 2_f64.powi(-scale as i32 / 2) * 2_f64.powi(-scale as i32 + scale as i32 / 2);
    size.is_finite().then_some(if left.is_negative() == right.is_negative() { size } else { -size })
}

fn duration(microseconds: Value) -> Result<Value> {
    let finite = microseconds.as_f64().filter(|number| number.is_finite());
    let whole = microseconds.as_int().or(finite.map(|number| number.round_ties_even() as i128));
    let microseconds =
        whole.and_then(|whole| whole.try_into().ok()).ok_or_else(|| Error::new("timedelta out of range"))?;
    Ok(TimeDelta { microseconds }.into())
}

/// A list or a tuple, whichever `model` is.
fn same_kind<'a>(model: &Value, items: impl Iterator<Item = &'a Value>) -> Value {
    if let Value::Tuple(_) = model { Value::Tuple(items.collect()) } else { items.collect() }
}

fn repeat(value: &Value, times: i128) -> Result<Value> {
    let times = usize::try_from(times.max(0)).unwrap_or(usize::MAX);
    if let Some(items) = value.as_list() {
        let length = items.len().saturating_mul(times);
        playbox_value::check_items(length)?;
        budget::spend(length / 8)?;
        return budget::bounded(same_kind(value, items.iter().cycle().take(length)));
    }
    let length = if let Value::Bytes(bytes) = value { bytes.len() } else { value.to_str().len() };
    playbox_value::check_text(length.saturating_mul(times))?;
    budget::spend(length * times / 256)?;
    Ok(match value {
        Value::Bytes(bytes) => Value::Bytes(bytes.repeat(times).into()),
        _ => value.to_str().repeat(times).into(),
    })
}

/// Unary minus, or unary plus.
pub(super) fn sign(value: &Value, negative: bool) -> Result<Value> {
    match value.defined()? {
        Value::Bool(_) | Value::Int(_) | Value::Big(_) | Value::Float(_) | Value::TimeDelta(_) => {
            Multiply.apply(value, &Value::Int(if negative { -1 } else { 1 }))
        }
        _ => bail!("bad operand type for a sign: '{}'", value.type_name()),
    }
}

/// The positions that `[start:stop:step]` picks from a sequence.
fn positions(length: usize, bounds: &[Value; 3]) -> Result<impl Iterator<Item = usize> + use<>> {
    let bound = |value: &Value| match value.defined()? {
        Value::None => Ok(None),
        // Past the end of any sequence.
        Value::Big(number) => Ok(Some(if number.is_negative() { i64::MIN } else { i64::MAX }.into())),
        _ => value
            .as_int()
            .map(Some)
            .ok_or_else(|| Error::new(format!("slice indices must be integers, not {}", value.type_name()))),
    };
    let (length, step) = (length as i128, bound(&bounds[2])?.unwrap_or(1));
    if step == 0 {
        bail!("slice step cannot be zero");
    }
    let (lowest, highest) = if step > 0 { (0, length) } else { (-1, length - 1) };
    let clamp = |index: i128| (if index < 0 { index + length } else { index }).clamp(lowest, highest);
    let start = bound(&bounds[0])?.map_or(if step > 0 { lowest } else { highest }, clamp);
    let stop = bound(&bounds[1])?.map_or(if step > 0 { highest } else { lowest }, clamp);
    let count = ((stop - start) * step.signum()).max(0).unsigned_abs().div_ceil(step.unsigned_abs());
    Ok((0..count as i128).map(move |index| (start + index * step) as usize))
}

/// Python's `value[start:stop:step]`, with `None` for a bound that is left out.
pub fn slice(value: &Value, bounds: &[Value; 3]) -> Result<Value> {
    Ok(match value {
        Value::Undefined(_) => value.clone(),
        Value::List(items) | Value::Tuple(items) => {
            same_kind(value, positions(items.len(), bounds)?.map(|index| &items[index]))
        }
        Value::Bytes(bytes) => Value::Bytes(positions(bytes.len(), bounds)?.map(|index| bytes[index]).collect()),
        Value::Str(text) => {
            let characters: Vec<char> = text.chars().collect();
            positions(characters.len(), bounds)?.map(|index| characters[index]).collect::<String>().into()
        }
        _ => bail!("'{}' object cannot be sliced", value.type_name()),
    })
}
