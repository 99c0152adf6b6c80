//! Python's `str.format`.

use playbox_value::{Args, DateTime, Error, Result, Value, bail};

use super::ascii;
use super::specification::Specification;
use crate::jinja::{methods, output};

pub fn brace_format(format: &str, args: &Args) -> Result<String> {
    Formatter { args, next: 0 }.format(format, false)
}

struct Formatter<'a> {
    args: &'a Args,
    /// The argument that an empty `{}` stands for.
    next: usize,
}

impl Formatter<'_> {
    fn format(&mut self, format: &str, nested: bool) -> Result<String> {
        let (mut text, mut rest) = (String::new(), format);
        while let Some(start) = rest.find(['{', '}']) {
            text.push_str(&rest[..start]);
            rest = &rest[start..];
            if rest.starts_with("{{") || rest.starts_with("}}") {
                text.push_str(&rest[..1]);
                rest = &rest[2..];
                continue;
            }
            let end = closing_brace(rest).ok_or_else(|| Error::new("unmatched brace in format string"))?;
            text.push_str(&self.field(&rest[1..end], nested)?);
            playbox_value::check_text(text.len())?;
            rest = &rest[end + 1..];
        }
        Ok(text + rest)
    }

    fn field(&mut self, field: &str, nested: bool) -> Result<String> {
        let mut in_index = false;
        let name_end = field.find(|character| {
            in_index = (in_index || character == '[') && character != ']';
            !in_index && (character == ':' || character == '!')
        });
        let (name, rest) = field.split_at(name_end.unwrap_or(field.len()));
        let (conversion, specification) = rest.split_once(':').unwrap_or((rest, ""));
        let value = output::materialise(&self.find(name)?)?;
        let value = match conversion {
            "" => value,
            "!s" => value.to_string().into(),
            "!r" => value.repr().into(),
            "!a" => ascii(&value).into(),
            _ => bail!("unknown conversion '{conversion}' in format string"),
        };
        if nested && specification.contains('{') {
            bail!("the format string is nested too deeply");
        }
        lay_out(&value, &self.format(specification, true)?)
    }

    /// Follows `0`, `name.attribute` or `name[key]`.
    fn find(&mut self, name: &str) -> Result<Value> {
        let mut parts = name.split(['.', '[']);
        let first = parts.next().unwrap_or("");
        let found = match first.parse::<usize>() {
            Ok(index) => self.args.positional.get(index),
            Err(_) if first.is_empty() => {
                self.next += 1;
                self.args.positional.get(self.next - 1)
            }
            Err(_) => self.args.keyword(first),
        };
        let found = found.ok_or_else(|| Error::new(format!("no argument for {{{name}}} in format string")))?;
        parts.try_fold(found.clone(), |value, part| {
            let member = match part.strip_suffix(']') {
                Some(key) => methods::member(&value, &key.parse().map_or_else(|_| key.into(), Value::Int), false),
                None => methods::member(&value, &part.into(), true),
            };
            // Python looks these up, not Jinja, so a missing one is nothing that `default` can replace.
            match &member {
                Value::Undefined(error) if member.is_undefined() && value.defined().is_ok() => {
                    Err(Error::new(&error.message))
                }
                _ => Ok(member),
            }
        })
    }
}

fn closing_brace(text: &str) -> Option<usize> {
    let mut open = 0_isize;
    let end = text.bytes().position(|byte| {
        open += isize::from(byte == b'{') - isize::from(byte == b'}');
        open <= 0
    });
    end.filter(|end| *end > 0)
}

fn lay_out(value: &Value, text: &str) -> Result<String> {
    match value {
        _ if text.is_empty() => return Ok(value.to_string()),
        Value::DateTime(moment) | Value::Time(moment) => return Ok(moment.strftime(text)),
        Value::Date(date) => return Ok(DateTime::naive(date.at(0, 0, 0, 0)).strftime(text)),
        _ => {}
    }
    let specification = Specification::parse(text)?;
    match (specification.kind, value) {
        (None | Some('s'), Value::Str(text))
            if specification.sign.or(specification.grouping).is_none() && specification.align != Some('=') =>
        {
            specification.text(text)
        }
        (None | Some('b' | 'c' | 'd' | 'n' | 'o' | 'x' | 'X'), _) if let Some(number) = value.to_big() => {
            match specification.precision {
                None => specification.integer(&number),
                Some(_) => bail!("an integer's format cannot have a precision"),
            }
        }
        (None | Some('e' | 'E' | 'f' | 'F' | 'g' | 'G' | 'n' | '%'), _) if let Some(number) = value.as_f64() => {
            specification.float(number)
        }
        _ => bail!("the format '{text}' does not apply to a value of type '{}'", value.type_name()),
    }
}
