//! Python's JSON, which unlike `serde_json`'s has `NaN`, `Infinity` and integers past 64 bits.

use std::collections::HashMap;

use crate::value::Entries;
use crate::{Error, Result, Value, limits};

/// `json.loads`. Nothing in the result is trusted.
pub fn load(text: &str) -> Result<Value> {
    let text = text.strip_prefix('\u{feff}').unwrap_or(text);
    let mut reader = Reader { text, rest: text, keys: HashMap::default() };
    let value = reader.value(0)?;
    reader.skip_space();
    if reader.rest.is_empty() { Ok(value) } else { Err(reader.expected("the end")) }
}

/// The value that `text` starts with, and what comes after it.
pub fn load_leading(text: &str) -> Result<(Value, &str)> {
    let mut reader = Reader { text, rest: text, keys: HashMap::default() };
    Ok((reader.value(0)?, reader.rest))
}

/// The string that `text` starts with, and the length that it is written in.
pub(crate) fn leading_string(text: &str) -> Option<(String, usize)> {
    let mut stream = serde_json::Deserializer::from_str(text).into_iter::<serde::de::IgnoredAny>();
    stream.next().filter(|_| text.starts_with('"'))?.ok()?;
    let written = &text[..stream.byte_offset()];
    // As bytes, `serde_json` takes a lone surrogate, which is how Python writes a byte that is not UTF-8.
    let bytes = serde_json::from_str::<serde_bytes::ByteBuf>(written).ok()?;
    let mut rest = &bytes[..];
    let mut string = String::with_capacity(rest.len());
    while let Some(chunk) = rest.utf8_chunks().next() {
        string.push_str(chunk.valid());
        rest = match &rest[chunk.valid().len()..] {
            [] => &[],
            [0xed, high @ (0xb2 | 0xb3), low, after @ ..] => {
                string.push(playbox_spelling::escape(high << 6 | low & 0x3f));
                after
            }
            _ => return None,
        };
    }
    Some((string, written.len()))
}

struct Reader<'a> {
    text: &'a str,
    rest: &'a str,
    /// The keys so far, as written. A long list of like objects holds each only once.
    keys: HashMap<&'a str, Value, foldhash::fast::RandomState>,
}

impl<'a> Reader<'a> {
    fn expected(&self, what: &str) -> Error {
        let read = &self.text[..self.text.len() - self.rest.len()];
        let (line, column) =
            (read.split('\n').count(), read.chars().rev().take_while(|&last| last != '\n').count() + 1);
        Error::new(format!("invalid JSON: expected {what} (line {line}, column {column})"))
    }

    fn skip_space(&mut self) {
        self.rest = self.rest.trim_start_matches([' ', '\t', '\n', '\r']);
    }

    fn eat(&mut self, token: &str) -> bool {
        self.skip_space();
        self.rest.strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    fn value(&mut self, depth: usize) -> Result<Value> {
        if depth > limits::NESTING {
            return Err(Error::limit(format!("the JSON is nested more than {} deep", limits::NESTING)));
        }
        self.skip_space();
        Ok(match self.rest.as_bytes().first() {
            Some(b'"') => self.string()?,
            Some(b'[') => self.members::<_, Value>("]", |reader| reader.value(depth + 1))?,
            Some(b'{') => self.members::<_, Entries>("}", |reader| reader.entry(depth + 1))?.into(),
            Some(b'n') if self.eat("null") => Value::None,
            Some(b't') if self.eat("true") => true.into(),
            Some(b'f') if self.eat("false") => false.into(),
            Some(b'N') if self.eat("NaN") => f64::NAN.into(),
            Some(b'I') if self.eat("Infinity") => f64::INFINITY.into(),
            Some(b'-') if self.eat("-Infinity") => f64::NEG_INFINITY.into(),
            _ => self.number()?,
        })
    }

    fn members<T, C: FromIterator<T>>(&mut self, close: &str, read: impl Fn(&mut Self) -> Result<T>) -> Result<C> {
        self.rest = &self.rest[1..];
        let mut members = Vec::new();
        while !self.eat(close) {
            if !members.is_empty() && !self.eat(",") {
                return Err(self.expected(&format!("',' or '{close}'")));
            }
            members.push(read(self)?);
        }
        Ok(members.into_iter().collect())
    }

    fn entry(&mut self, depth: usize) -> Result<(Value, Value)> {
        self.skip_space();
        let key = match self.plain_string() {
            Some(key) => self.keys.entry(key).or_insert_with(|| key.into()).clone(),
            None => self.string()?,
        };
        if self.eat(":") { Ok((key, self.value(depth)?)) } else { Err(self.expected("':'")) }
    }

    /// Takes a string that has no escapes.
    fn plain_string(&mut self) -> Option<&'a str> {
        let inside = self.rest.strip_prefix('"')?;
        let (text, rest) = inside.split_at(inside.bytes().position(|byte| matches!(byte, b'"' | b'\\' | ..b' '))?);
        self.rest = rest.strip_prefix('"')?;
        Some(text)
    }

    fn string(&mut self) -> Result<Value> {
        if let Some(text) = self.plain_string() {
            return Ok(text.into());
        }
        let (text, length) = leading_string(self.rest).ok_or_else(|| self.expected("a well-formed string"))?;
        self.rest = &self.rest[length..];
        Ok(text.into())
    }

    fn number(&mut self) -> Result<Value> {
        let rest = self.rest.trim_start_matches(|next| matches!(next, '0'..='9' | '-' | '+' | '.' | 'e' | 'E'));
        let token = &self.rest[..self.rest.len() - rest.len()];
        if serde_json::from_str::<serde::de::IgnoredAny>(token).is_err() {
            return Err(self.expected("a value"));
        }
        let number = if token.contains(['.', 'e', 'E']) {
            token.parse().ok().map(Value::Float)
        } else {
            Value::parse_integer(token, 10)?
        };
        let number = number.ok_or_else(|| self.expected("a number"))?;
        self.rest = rest;
        Ok(number)
    }
}
