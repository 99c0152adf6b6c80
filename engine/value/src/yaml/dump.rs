//! YAML exactly as Ansible writes it: PyYAML's choice of tags and styles, laid out by libyaml.

use base64::prelude::{BASE64_STANDARD, Engine as _};
use foldhash::{HashMap, HashSet};
use libyaml_safer::{Break, Emitter, Encoding, Event, MappingStyle, ScalarStyle, SequenceStyle};

use crate::value::{float_repr, sort_by_keys};
use crate::{Error, Map, Result, Value, bail};

/// What is written for a string that came from a vault.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum VaultBehavior {
    #[default]
    Decrypt,
    KeepEncrypted,
    Redact,
    Fail,
}

/// The options of `yaml.dump`. The default is `to_yaml`'s.
#[derive(Clone, Debug, Default)]
pub struct Style {
    /// `None` writes only collections of scalars in brackets.
    pub flow: Option<bool>,
    /// One of `'`, `"`, `|` and `>`, to force that style on every scalar.
    pub scalars: Option<char>,
    /// Writes strings of several lines as `|` blocks.
    pub literal_blocks: bool,
    pub indent: Option<i32>,
    pub width: Option<i32>,
    pub line_break: Option<String>,
    pub keep_key_order: bool,
    pub canonical: bool,
    pub explicit_start: bool,
    pub explicit_end: bool,
    pub vault: VaultBehavior,
    /// Collections that are written once and then referred to, by address, with their anchors.
    pub anchors: HashMap<usize, String>,
}

/// libyaml escapes characters past U+FFFF, such as emoji, and its port to Rust does not. So each is
/// written as this stand-in, which takes as many bytes and, once escaped, as many columns.
const STAND_IN: (&str, &str) = ("\u{fffe}\x01", r"\uFFFE\x01");

pub fn dump(value: &Value, style: &Style) -> Result<String> {
    let (text, replaced) = write(value, style, true)?;
    if replaced.is_empty() {
        return Ok(text);
    }
    if text.matches(STAND_IN.1).count() != replaced.len() {
        // The data itself spells the stand-in.
        return Ok(write(value, style, false)?.0);
    }
    let escapes = replaced.iter().map(|&character| format!("\\U{:08X}", u32::from(character))).chain([String::new()]);
    Ok(text.split(STAND_IN.1).zip(escapes).map(|(piece, escape)| format!("{piece}{escape}")).collect())
}

/// The text, and the characters that have stand-ins in it.
fn write(value: &Value, style: &Style, stand_ins: bool) -> Result<(String, Vec<char>)> {
    let mut output = Vec::new();
    let mut emitter = Emitter::new();
    emitter.set_output(&mut output);
    emitter.set_unicode(true);
    emitter.set_canonical(style.canonical);
    emitter.set_indent(style.indent.unwrap_or(2));
    emitter.set_width(style.width.unwrap_or(80));
    emitter.set_break(match style.line_break.as_deref() {
        Some("\r") => Break::Cr,
        Some("\r\n") => Break::CrLn,
        _ => Break::Ln,
    });
    let mut writer = Writer { emitter, style, anchored: HashSet::default(), replaced: stand_ins.then(Vec::new) };
    writer.emit(Event::stream_start(Encoding::Utf8))?;
    writer.emit(Event::document_start(None, &[], !style.explicit_start))?;
    writer.value(value)?;
    writer.emit(Event::document_end(!style.explicit_end))?;
    writer.emit(Event::stream_end())?;
    let replaced = writer.replaced.take().unwrap_or_default();
    drop(writer);
    Ok((String::from_utf8_lossy(&output).into_owned(), replaced))
}

/// Keys that cannot be ordered stay as they are.
fn entries<'a>(map: &'a Map, style: &Style) -> Vec<(Value, &'a Value)> {
    let entries = || map.iter().map(|(key, value)| (key.clone(), value)).collect::<Vec<_>>();
    (!style.keep_key_order).then(|| sort_by_keys(entries(), false).ok()).flatten().unwrap_or_else(entries)
}

/// PyYAML gives an anchor to an object that it meets twice. In Ansible that happens only when a
/// template uses the same part of a variable twice: every other route makes copies. We share far more,
/// so a repeated collection counts only if the variables that were read hold it exactly once.
pub fn anchors(
    value: &Value,
    style: &Style,
    visit_read: impl FnOnce(&mut dyn FnMut(&Value)),
) -> HashMap<usize, String> {
    let repeats = |may_share: &dyn Fn(usize) -> bool| {
        let (mut seen, mut anchors, mut pending) = (HashSet::default(), HashMap::default(), vec![value]);
        while let Some(value) = pending.pop() {
            match (value.address().filter(|&address| may_share(address) && !seen.insert(address)), value) {
                (Some(address), _) => {
                    let number = anchors.len() + 1;
                    anchors.entry(address).or_insert_with(|| format!("id{number:03}"));
                }
                (None, Value::List(items) | Value::Tuple(items)) => pending.extend(items.iter().rev()),
                (None, Value::Map(map)) => {
                    pending.extend(entries(map, style).into_iter().rev().map(|(_, value)| value))
                }
                _ => {}
            }
        }
        anchors
    };
    if repeats(&|_| true).is_empty() {
        return HashMap::default();
    }
    let mut counts = HashMap::<_, usize>::default();
    visit_read(&mut |part| *counts.entry(part.address()).or_default() += 1);
    repeats(&|address| counts.get(&Some(address)) == Some(&1))
}

struct Writer<'a> {
    emitter: Emitter<'a>,
    style: &'a Style,
    anchored: HashSet<usize>,
    replaced: Option<Vec<char>>,
}

impl Writer<'_> {
    fn emit(&mut self, event: Event) -> Result<()> {
        self.emitter.emit(event).map_err(|error| Error::new(format!("cannot write YAML: {error}")))
    }

    fn value(&mut self, value: &Value) -> Result<()> {
        let anchor = value.address().and_then(|address| self.style.anchors.get_key_value(&address));
        if let Some((_, name)) = anchor.filter(|&(&address, _)| !self.anchored.insert(address)) {
            return self.emit(Event::alias(name));
        }
        let anchor = anchor.map(|(_, name)| name.as_str());
        if let Some(items) = value.as_list() {
            let style = if self.flows(items.iter()) { SequenceStyle::Flow } else { SequenceStyle::Block };
            self.emit(Event::sequence_start(anchor, Some("tag:yaml.org,2002:seq"), true, style))?;
            items.iter().try_for_each(|item| self.value(item))?;
            return self.emit(Event::sequence_end());
        }
        let Some(map) = value.to_map() else { return self.scalar(value) };
        let style = if self.flows(map.keys().chain(map.values())) { MappingStyle::Flow } else { MappingStyle::Block };
        self.emit(Event::mapping_start(anchor, Some("tag:yaml.org,2002:map"), true, style))?;
        for (key, value) in entries(&map, self.style) {
            self.value(&key)?;
            self.value(value)?;
        }
        self.emit(Event::mapping_end())
    }

    fn flows<'v>(&self, mut members: impl Iterator<Item = &'v Value>) -> bool {
        let is_simple = |member: &Value| {
            let is_block = matches!(member, Value::Bytes(_)) || self.ciphertext(member).is_some();
            self.style.scalars.is_none() && !is_block && member.as_list().is_none() && !member.is_mapping()
        };
        self.style.flow.unwrap_or_else(|| members.all(is_simple))
    }

    /// The vault text to write in a value's place.
    fn ciphertext<'v>(&self, value: &'v Value) -> Option<&'v str> {
        value.ciphertext().filter(|_| match self.style.vault {
            VaultBehavior::Decrypt | VaultBehavior::Redact => matches!(value, Value::Vault(_)),
            behavior => behavior == VaultBehavior::KeepEncrypted,
        })
    }

    fn scalar(&mut self, value: &Value) -> Result<()> {
        if let Some(ciphertext) = self.ciphertext(value) {
            return self.emit(Event::scalar(None, Some("!vault"), ciphertext, false, false, ScalarStyle::Literal));
        }
        let is_secret = value.ciphertext().is_some();
        let (tag, mut text) = match value.defined()? {
            _ if is_secret && self.style.vault == VaultBehavior::Fail => bail!("the data holds a value from a vault"),
            _ if is_secret && self.style.vault == VaultBehavior::Redact => ("str", "<redacted>".into()),
            Value::Str(text) if playbox_spelling::has_escapes(text) => {
                return self.scalar(&Value::Bytes(playbox_spelling::bytes(text).into()));
            }
            Value::Str(_) | Value::Template(_) => ("str", value.to_str()),
            Value::None => ("null", value.json_text()),
            Value::Bool(_) => ("bool", value.json_text()),
            Value::Int(_) | Value::Big(_) => ("int", value.to_str()),
            Value::Float(number) => ("float", float(*number).into()),
            Value::Date(_) | Value::DateTime(_) => ("timestamp", value.to_str()),
            Value::Bytes(bytes) => {
                ("binary", bytes.chunks(57).map(|line| BASE64_STANDARD.encode(line) + "\n").collect())
            }
            _ => bail!("a value of type '{}' cannot be written as YAML", value.type_name()),
        };
        let style = match if tag == "binary" || self.style.literal_blocks && text.contains('\n') {
            Some('|')
        } else {
            self.style.scalars
        } {
            Some('\'') => ScalarStyle::SingleQuoted,
            Some('"') => ScalarStyle::DoubleQuoted,
            Some('|') => ScalarStyle::Literal,
            Some('>') => ScalarStyle::Folded,
            _ => ScalarStyle::Plain,
        };
        let plain = if tag == "str" { !looks_typed(&text) } else { tag != "binary" };
        let is_wide = |character: char| character > '\u{ffff}';
        if let Some(replaced) = self.replaced.as_mut().filter(|_| text.contains(is_wide)) {
            replaced.extend(text.chars().filter(|&character| is_wide(character)));
            text = text.replace(is_wide, STAND_IN.0).into();
        }
        self.emit(Event::scalar(None, Some(&format!("tag:yaml.org,2002:{tag}")), &text, plain, tag == "str", style))
    }
}

fn float(number: f64) -> String {
    let text = float_repr(number);
    match text.as_str() {
        "nan" | "inf" | "-inf" => text.replace("nan", ".nan").replace("inf", ".inf"),
        _ if text.contains('.') => text,
        _ => text.replace('e', ".0e"),
    }
}

/// Whether a string needs quotes to be read back as one. That goes by its shape alone: `2020-13-45`
/// and a number of a hundred digits need them too.
fn looks_typed(text: &str) -> bool {
    matches!(text, "<<" | "=" | "!" | "&" | "*")
        || super::resolve_plain(text).is_some()
        || super::scalar::is_out_of_range(text)
}
