//! JSON exactly as Python's `json` module reads and writes it.

mod read;

use std::fmt::Write;

use crate::value::{float_repr, sort_by_keys};
use crate::{Map, Result, Value, bail};
pub(crate) use read::leading_string;
pub use read::{load, load_leading};

/// The options of `json.dumps`, with its defaults.
#[derive(Clone, Debug)]
pub struct Style {
    /// One level of indentation. Without it everything is on one line.
    pub indent: Option<String>,
    pub item_separator: String,
    pub key_separator: String,
    pub sort_keys: bool,
    /// Ansible turns keys into strings before it sorts them, which Python alone does not.
    pub sort_as_text: bool,
    pub ensure_ascii: bool,
    pub allow_nan: bool,
    pub skip_keys: bool,
}

impl Default for Style {
    fn default() -> Style {
        Style {
            indent: None,
            item_separator: ", ".into(),
            key_separator: ": ".into(),
            sort_keys: false,
            sort_as_text: true,
            ensure_ascii: true,
            allow_nan: true,
            skip_keys: false,
        }
    }
}

impl Style {
    pub fn indented(indent: impl Into<String>) -> Style {
        Style { indent: Some(indent.into()), item_separator: ",".into(), ..Style::default() }
    }
}

/// With sorted keys, as Ansible prints data.
pub fn display(value: &Value, indent: Option<usize>) -> String {
    let style = |sort_keys| Style {
        indent: indent.map(|width| " ".repeat(width)),
        item_separator: if indent.is_some() { "," } else { ", " }.into(),
        sort_keys,
        ensure_ascii: false,
        ..Style::default()
    };
    // Keys of mixed types cannot be sorted, and some values have no form in JSON.
    let dumped = dump(value, &style(true)).or_else(|_| dump(value, &style(false)));
    dumped.unwrap_or_else(|_| value.to_json().to_string())
}

pub fn dump(value: &Value, style: &Style) -> Result<String> {
    let mut writer = Writer { style, output: String::new(), depth: 0 };
    writer.value(value)?;
    Ok(writer.output)
}

struct Writer<'a> {
    style: &'a Style,
    output: String,
    depth: usize,
}

impl Writer<'_> {
    fn value(&mut self, value: &Value) -> Result<()> {
        match value.defined()? {
            Value::None | Value::Bool(_) | Value::Int(_) | Value::Big(_) => self.output += &value.json_text(),
            Value::Float(number) => self.output += &self.float(*number)?,
            Value::Str(_) | Value::Template(_) | Value::Date(_) | Value::DateTime(_) | Value::Time(_) => {
                self.string(&value.json_text())
            }
            Value::List(items) | Value::Tuple(items) => self.collection(['[', ']'], items, Self::value)?,
            Value::Vault(vaulted) => {
                self.value(&Map::from([("__ansible_vault", vaulted.ciphertext.clone())]).into())?
            }
            _ if let Some(map) = value.to_map() => self.map(&map)?,
            _ => bail!("a value of type '{}' cannot be written as JSON", value.type_name()),
        }
        Ok(())
    }

    fn float(&self, number: f64) -> Result<String> {
        Ok(match number {
            _ if number.is_finite() => float_repr(number),
            _ if !self.style.allow_nan => bail!("{} is not allowed in strict JSON", float_repr(number)),
            f64::INFINITY => "Infinity".into(),
            f64::NEG_INFINITY => "-Infinity".into(),
            _ => "NaN".into(),
        })
    }

    fn map(&mut self, map: &Map) -> Result<()> {
        let mut entries = Vec::with_capacity(map.len());
        for (key, value) in map {
            let text: Value = match key {
                Value::Str(_) | Value::Template(_) => key.clone(),
                Value::Float(number) => self.float(*number)?.into(),
                Value::None | Value::Bool(_) | Value::Int(_) | Value::Big(_) => key.json_text().into(),
                _ if self.style.skip_keys => continue,
                _ => bail!("a key of type '{}' cannot be written as JSON", key.type_name()),
            };
            entries.push((if self.style.sort_as_text { text.clone() } else { key.clone() }, (text, value)));
        }
        if self.style.sort_keys {
            entries = sort_by_keys(entries, false)?;
        }
        self.collection(['{', '}'], &entries, |writer, (_, (key, value))| {
            writer.string(&key.to_str());
            writer.output += &writer.style.key_separator;
            writer.value(value)
        })
    }

    fn collection<T>(
        &mut self,
        [open, close]: [char; 2],
        items: &[T],
        write: impl Fn(&mut Self, &T) -> Result<()>,
    ) -> Result<()> {
        self.output.push(open);
        self.depth += 1;
        for (index, item) in items.iter().enumerate() {
            crate::check_text(self.output.len())?;
            if index > 0 {
                self.output += &self.style.item_separator;
            }
            self.new_line();
            write(self, item)?;
        }
        self.depth -= 1;
        if !items.is_empty() {
            self.new_line();
        }
        self.output.push(close);
        Ok(())
    }

    fn new_line(&mut self) {
        if let Some(indent) = &self.style.indent {
            self.output.push('\n');
            self.output.extend(std::iter::repeat_n(indent.as_str(), self.depth));
        }
    }

    fn string(&mut self, text: &str) {
        self.output.push('"');
        for character in text.chars() {
            match character {
                '"' | '\\' => self.output.extend(['\\', character]),
                ' '..='~' => self.output.push(character),
                '\n' => self.output += "\\n",
                '\r' => self.output += "\\r",
                '\t' => self.output += "\\t",
                '\x08' => self.output += "\\b",
                '\x0c' => self.output += "\\f",
                '\x7f'.. if !self.style.ensure_ascii => self.output.push(character),
                _ if let Some(byte) = playbox_spelling::unescape(character) => {
                    _ = write!(self.output, "\\udc{byte:02x}")
                }
                _ => {
                    for unit in character.encode_utf16(&mut [0; 2]) {
                        let _ = write!(self.output, "\\u{unit:04x}");
                    }
                }
            }
        }
        self.output.push('"');
    }
}
