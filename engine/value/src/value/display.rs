//! Python's `str()` and `repr()`. `Display` is the first and `Debug` the second.

use std::borrow::Cow;
use std::fmt::{self, Formatter, Write};

use super::Value;

impl Value {
    /// Python's `str()`, without a copy for a string.
    pub fn to_str(&self) -> Cow<'_, str> {
        self.as_str().map_or_else(|| self.to_string().into(), Cow::Borrowed)
    }

    /// Python's `repr()`.
    pub fn repr(&self) -> String {
        format!("{self:?}")
    }
}

/// The shortest text that reads back as the same float, spelled as Python does.
pub fn float_repr(number: f64) -> String {
    if !number.is_finite() {
        return number.to_string().to_lowercase();
    }
    // Rust's `Debug` changes to an exponent at the same sizes as Python.
    let text = format!("{number:?}");
    match text.split_once('e').and_then(|(digits, exponent)| Some((digits, exponent.parse::<i32>().ok()?))) {
        Some((digits, exponent)) => format!("{digits}e{exponent:+03}"),
        None => text,
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Value::Str(text) | Value::Template(text) => f.pad(text),
            Value::Vault(vaulted) => f.write_str(&vaulted.ciphertext),
            Value::Date(date) => write!(f, "{date}"),
            Value::DateTime(moment) => f.write_str(&moment.isoformat(' ')),
            Value::Time(moment) => f.write_str(&moment.time_text()),
            Value::TimeDelta(delta) => write!(f, "{delta}"),
            Value::Object(object) if let Some(text) = object.text() => f.pad(&text),
            _ => write!(f, "{self:?}"),
        }
    }
}

impl fmt::Debug for Value {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Value::None => f.write_str("None"),
            Value::Bool(flag) => f.write_str(if *flag { "True" } else { "False" }),
            Value::Int(number) => write!(f, "{number}"),
            Value::Big(number) => write!(f, "{number}"),
            Value::Float(number) => f.write_str(&float_repr(*number)),
            Value::Str(text) | Value::Template(text) => quote(f, text.chars(), is_printable),
            Value::Vault(vaulted) => quote(f, vaulted.ciphertext.chars(), is_printable),
            Value::Bytes(bytes) => {
                f.write_char('b')?;
                quote(f, bytes.iter().map(|byte| char::from(*byte)), |character| matches!(character, ' '..='~'))
            }
            Value::List(items) => join(f, "[", items, "]", |f, item| write!(f, "{item:?}")),
            Value::Tuple(items) => {
                join(f, "(", items, if items.len() == 1 { ",)" } else { ")" }, |f, item| write!(f, "{item:?}"))
            }
            Value::Map(_) | Value::Lazy(_) => {
                join(f, "{", &self.to_map().unwrap_or_default(), "}", |f, (key, value)| write!(f, "{key:?}: {value:?}"))
            }
            Value::Date(date) => write!(f, "datetime.date({}, {}, {})", date.year(), date.month(), date.day()),
            Value::DateTime(moment) => write!(f, "{moment:?}"),
            Value::Time(moment) => moment.write_repr(f, "time", "%-H, %-M"),
            Value::TimeDelta(delta) => write!(f, "{delta:?}"),
            Value::Object(object) => write!(f, "<{}>", object.type_name()),
            Value::Omit => f.write_str("<<Omit>>"),
            Value::Undefined(error) => write!(f, "<< {error} >>"),
        }
    }
}

fn join<T>(
    f: &mut Formatter<'_>,
    open: &str,
    items: impl IntoIterator<Item = T>,
    close: &str,
    write: impl Fn(&mut Formatter<'_>, T) -> fmt::Result,
) -> fmt::Result {
    f.write_str(open)?;
    for (index, item) in items.into_iter().enumerate() {
        if index > 0 {
            f.write_str(", ")?;
        }
        write(f, item)?;
    }
    f.write_str(close)
}

/// Python's `str.isprintable` for one character.
pub fn is_printable(character: char) -> bool {
    if character.is_ascii() {
        return matches!(character, ' '..='~');
    }
    // Rust's table of printable characters is Python's. After a first character, it is all that
    // `escape_debug` goes by.
    String::from_iter(['a', character]).escape_debug().count() == 2
}

fn quote(f: &mut Formatter<'_>, text: impl Iterator<Item = char> + Clone, printable: fn(char) -> bool) -> fmt::Result {
    let holds = |wanted| text.clone().any(|character| character == wanted);
    let mark = if holds('\'') && !holds('"') { '"' } else { '\'' };
    f.write_char(mark)?;
    for character in text {
        match character {
            '\n' => f.write_str("\\n")?,
            '\r' => f.write_str("\\r")?,
            '\t' => f.write_str("\\t")?,
            _ if character == mark || character == '\\' => write!(f, "\\{character}")?,
            _ if let Some(byte) = playbox_spelling::unescape(character) => write!(f, "\\udc{byte:02x}")?,
            _ if printable(character) => f.write_char(character)?,
            '\0'..='\u{ff}' => write!(f, "\\x{:02x}", u32::from(character))?,
            '\u{100}'..='\u{ffff}' => write!(f, "\\u{:04x}", u32::from(character))?,
            _ => write!(f, "\\U{:08x}", u32::from(character))?,
        }
    }
    f.write_char(mark)
}
