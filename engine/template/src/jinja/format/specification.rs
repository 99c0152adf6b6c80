//! Lays out one string or number: width, alignment, sign, base, precision and grouping.

use num_bigint::BigInt;
use num_traits::Signed;
use playbox_value::{Error, Result, bail, float_repr};

use super::{take_number, take_one_of};

const LONGEST_PRECISION: usize = 10_000;

#[derive(Default)]
pub struct Specification {
    pub fill: Option<char>,
    pub align: Option<char>,
    pub sign: Option<char>,
    pub alternate: bool,
    pub zero: bool,
    pub width: usize,
    pub grouping: Option<char>,
    pub precision: Option<usize>,
    pub kind: Option<char>,
}

impl Specification {
    /// Reads what follows the colon in `{:>8.2f}`.
    pub fn parse(text: &str) -> Result<Specification> {
        let mut rest = text;
        let fill = text.chars().next().filter(|_| text.chars().nth(1).is_some_and(|second| "<>=^".contains(second)));
        rest = &rest[fill.map_or(0, char::len_utf8)..];
        let specification = Specification {
            fill,
            align: take_one_of(&mut rest, "<>=^"),
            sign: take_one_of(&mut rest, "+- "),
            alternate: take_one_of(&mut rest, "#").is_some(),
            zero: take_one_of(&mut rest, "0").is_some(),
            width: take_number(&mut rest).unwrap_or(0),
            grouping: take_one_of(&mut rest, ",_"),
            precision: take_one_of(&mut rest, ".").and_then(|_| take_number(&mut rest)),
            kind: take_one_of(&mut rest, "bcdeEfFgGnosxX%"),
        };
        if rest.is_empty() { Ok(specification) } else { bail!("invalid format specifier '{text}'") }
    }

    fn pad(&self, prefix: &str, body: &str, default_align: char) -> Result<String> {
        playbox_value::check_text(self.width)?;
        let missing = self.width.saturating_sub(prefix.len() + body.chars().count());
        let fill = |count| self.fill.unwrap_or(if self.zero { '0' } else { ' ' }).to_string().repeat(count);
        Ok(match self.align.unwrap_or(default_align) {
            '<' => [prefix, body, &fill(missing)].concat(),
            '^' => [&fill(missing / 2), prefix, body, &fill(missing - missing / 2)].concat(),
            '=' => [prefix, &fill(missing), body].concat(),
            _ => [&fill(missing), prefix, body].concat(),
        })
    }

    pub fn text(&self, text: &str) -> Result<String> {
        let end =
            self.precision.and_then(|precision| text.char_indices().nth(precision)).map_or(text.len(), |(at, _)| at);
        self.pad("", &text[..end], '<')
    }

    fn checked_precision(&self) -> Result<Option<usize>> {
        match self.precision {
            Some(precision) if precision > LONGEST_PRECISION => Err(Error::limit("the precision is too large")),
            precision => Ok(precision),
        }
    }

    /// A precision is the least number of digits, as in `%.3d`.
    pub fn integer(&self, number: &BigInt) -> Result<String> {
        let (size, least) = (number.magnitude(), self.checked_precision()?.unwrap_or(0));
        let (base, digits) = match self.kind {
            Some('b') => ("0b", format!("{size:0least$b}")),
            Some('o') => ("0o", format!("{size:0least$o}")),
            Some('x') => ("0x", format!("{size:0least$x}")),
            Some('X') => ("0X", format!("{size:0least$X}")),
            Some('c') => {
                let character = u32::try_from(number).ok().and_then(char::from_u32);
                return self.pad("", &character.ok_or_else(|| Error::new("not a character's code"))?.to_string(), '>');
            }
            _ => ("", format!("{size:0least$}")),
        };
        self.number(
            number.is_negative(),
            if self.alternate { base } else { "" },
            &digits,
            "",
            if base.is_empty() { 3 } else { 4 },
        )
    }

    pub fn float(&self, number: f64) -> Result<String> {
        let (size, given) = (number.abs(), self.checked_precision()?);
        let precision = given.unwrap_or(6);
        let mut text = match self.kind.map(|kind| kind.to_ascii_lowercase()) {
            _ if !size.is_finite() => float_repr(size),
            Some('f') => format!("{size:.precision$}"),
            Some('%') => format!("{:.precision$}", size * 100.0),
            Some('e') => scientific(size, precision)
                .map(|(digits, exponent)| format!("{digits}e{exponent:+03}"))
                .unwrap_or_default(),
            None if given.is_none() => float_repr(size),
            _ => self.general(size, precision.max(1)).unwrap_or_default(),
        };
        let whole = text.find(|character: char| !character.is_ascii_digit()).unwrap_or(text.len());
        if self.alternate && size.is_finite() && !text.contains('.') {
            text.insert(whole, '.');
        }
        match self.kind {
            Some('%') => text.push('%'),
            Some('E' | 'F' | 'G') => text.make_ascii_uppercase(),
            _ => {}
        }
        self.number(number.is_sign_negative() && !number.is_nan(), "", &text[..whole], &text[whole..], 3)
    }

    /// `g`: fixed or scientific, whichever suits, without trailing zeros. With no letter at all,
    /// a fixed number always keeps one decimal.
    fn general(&self, size: f64, significant: usize) -> Option<String> {
        let trim = |digits: &str| match digits.contains('.') && !self.alternate {
            true => digits.trim_end_matches('0').trim_end_matches('.').to_owned(),
            false => digits.to_owned(),
        };
        let (digits, exponent) = scientific(size, significant - 1)?;
        if exponent < -4 || exponent >= significant as i32 - i32::from(self.kind.is_none()) {
            return Some(format!("{}e{exponent:+03}", trim(&digits)));
        }
        let fixed = trim(&format!("{size:.*}", (significant as i32 - 1 - exponent) as usize));
        Some(if self.kind.is_none() && !fixed.contains('.') { fixed + ".0" } else { fixed })
    }

    fn number(&self, negative: bool, base: &str, digits: &str, tail: &str, group: usize) -> Result<String> {
        playbox_value::check_text(self.width)?;
        let mut prefix: String =
            if negative { Some('-') } else { self.sign.filter(|sign| *sign != '-') }.into_iter().collect();
        prefix.push_str(base);
        let default_align = if self.zero { '=' } else { '>' };
        let Some(separator) = self.grouping.filter(|_| !digits.is_empty()) else {
            return self.pad(&prefix, &[digits, tail].concat(), default_align);
        };
        // Zeros that pad a number are grouped like its digits.
        let wanted =
            if self.zero && self.align.is_none() { self.width.saturating_sub(prefix.len() + tail.len()) } else { 0 };
        let mut reversed = String::new();
        for (index, digit) in digits.chars().rev().chain(std::iter::repeat('0')).enumerate() {
            if index >= digits.len() && reversed.len() >= wanted {
                break;
            }
            reversed.extend((index > 0 && index % group == 0).then_some(separator));
            reversed.push(digit);
        }
        self.pad(&prefix, &reversed.chars().rev().chain(tail.chars()).collect::<String>(), default_align)
    }
}

fn scientific(size: f64, precision: usize) -> Option<(String, i32)> {
    let text = format!("{size:.precision$e}");
    let (digits, exponent) = text.split_once('e')?;
    Some((digits.to_owned(), exponent.parse().ok()?))
}
