//! Replacement templates: `\1`, `\g<name>` and Python's escapes.

use super::{Match, Pattern};
use crate::translate::control_character;
use crate::{Error, Result};

#[derive(Clone, Debug)]
enum Part {
    Literal(Vec<u8>),
    Group(usize),
}

#[derive(Clone, Debug)]
pub struct Template {
    parts: Vec<Part>,
}

impl Template {
    pub(crate) fn parse(mut rest: &[u8], pattern: &Pattern) -> Result<Self> {
        let mut parts = Vec::new();
        while let Some(backslash) = rest.iter().position(|&byte| byte == b'\\') {
            parts.push(Part::Literal(rest[..backslash].to_vec()));
            rest = &rest[backslash + 1..];
            let (part, length) = read_escape(rest, pattern)?;
            if let Part::Group(index) = part
                && index > pattern.group_count()
            {
                return Err(Error::Replacement(format!("the pattern has no group {index}")));
            }
            parts.push(part);
            rest = &rest[length..];
        }
        parts.push(Part::Literal(rest.to_vec()));
        Ok(Self { parts })
    }

    /// `Match.expand`. A group that took no part in the match is empty.
    pub fn expand(&self, found: &Match, subject: impl AsRef<[u8]>) -> Vec<u8> {
        let mut output = Vec::new();
        self.expand_into(found, subject.as_ref(), &mut output);
        output
    }

    pub(crate) fn expand_into(&self, found: &Match, subject: &[u8], output: &mut Vec<u8>) {
        for part in &self.parts {
            output.extend_from_slice(match part {
                Part::Literal(bytes) => bytes,
                Part::Group(index) => found.group(*index).and_then(|span| subject.get(span)).unwrap_or_default(),
            });
        }
    }
}

/// Reads what follows a backslash, and says how long it was.
fn read_escape(rest: &[u8], pattern: &Pattern) -> Result<(Part, usize)> {
    let invalid = |reason: &str| Error::Replacement(reason.to_owned());
    let number =
        |length: usize, radix| rest[..length].iter().fold(0, |sum, digit| sum * radix + usize::from(digit - b'0'));
    let octal_digits = rest.iter().take(3).take_while(|digit| matches!(digit, b'0'..=b'7')).count();
    Ok(match rest {
        [] => return Err(invalid("it ends with a backslash")),
        [b'g', b'<', name @ ..] => {
            let length = name.iter().position(|&byte| byte == b'>').ok_or_else(|| invalid(r"\g< is not closed"))?;
            let name = String::from_utf8_lossy(&name[..length]);
            let is_number = name.bytes().all(|byte| byte.is_ascii_digit());
            let index = if is_number { name.parse().ok() } else { pattern.group_index(&name) };
            (Part::Group(index.ok_or_else(|| invalid(&format!("the pattern has no group '{name}'")))?), length + 3)
        }
        [first, ..] if *first == b'0' || octal_digits == 3 => {
            let code = u8::try_from(number(octal_digits, 8)).map_err(|_| invalid(r"an octal escape is above \377"))?;
            let bytes = if pattern.flags.bytes { vec![code] } else { char::from(code).to_string().into_bytes() };
            (Part::Literal(bytes), octal_digits)
        }
        [b'1'..=b'9', b'0'..=b'9', ..] => (Part::Group(number(2, 10)), 2),
        [b'1'..=b'9', ..] => (Part::Group(number(1, 10)), 1),
        [letter, ..] => match control_character(char::from(*letter)) {
            Some(control) => (Part::Literal(vec![control]), 1),
            None if letter.is_ascii_alphabetic() => {
                return Err(invalid(&format!(r"unknown escape \{}", char::from(*letter))));
            }
            None => (Part::Literal(vec![b'\\', *letter]), 1),
        },
    })
}
