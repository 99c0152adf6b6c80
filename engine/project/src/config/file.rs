//! Reads `ansible.cfg`, which is in the dialect of Python's `configparser`.

use indexmap::IndexMap;
use playbox_value::Map;

/// A value, and the line on which it starts.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Entry {
    pub text: String,
    pub line: usize,
}

/// Entries by section and key.
#[derive(Debug, Default)]
pub(super) struct File(IndexMap<String, IndexMap<String, Entry>>);

impl File {
    /// The error has the number of the line at fault.
    pub fn parse(text: &str) -> Result<Self, (usize, Malformed)> {
        let mut file = Self::default();
        // How far the last key was indented: a line that is indented further continues its value.
        let mut key_indent = None;
        for (index, raw) in text.lines().enumerate() {
            if raw.trim_end().contains('\r') {
                return Err((index + 1, Malformed::LoneReturn));
            }
            let line = without_comment(raw).trim();
            if line.is_empty() {
                continue;
            }
            let indent = raw.len() - raw.trim_start().len();
            let last = file.0.last_mut().and_then(|(_, section)| section.last_mut());
            if let Some((_, entry)) = last.filter(|_| key_indent.is_some_and(|key| indent > key)) {
                entry.text.push('\n');
                entry.text.push_str(line);
            } else {
                let is_key = file.add(line, index + 1).map_err(|message| (index + 1, message))?;
                key_indent = is_key.then_some(indent);
            }
        }
        Ok(file)
    }

    /// Adds a section or a key, and says whether it was a key.
    fn add(&mut self, line: &str, number: usize) -> Result<bool, Malformed> {
        if let Some((name, _)) = line.strip_prefix('[').and_then(|rest| rest.rsplit_once(']')) {
            return match self.0.insert(name.to_owned(), IndexMap::new()) {
                Some(_) => Err(Malformed::SectionTwice(name.to_owned())),
                None => Ok(false),
            };
        }
        let (_, section) = self.0.last_mut().ok_or(Malformed::NoSection)?;
        let pair = line.split_once(['=', ':']).filter(|(key, _)| !key.is_empty());
        let (key, value) = pair.ok_or(Malformed::NoPair)?;
        let key = key.trim().to_lowercase();
        match section.insert(key.clone(), Entry { text: value.trim().to_owned(), line: number }) {
            Some(first) => Err(Malformed::KeyTwice(key, first.line)),
            None => Ok(true),
        }
    }

    pub fn sections(&self) -> Map {
        let options = |name: &String, own: &IndexMap<String, Entry>| -> Map {
            let keys = own.keys().chain(self.0.get("DEFAULT").into_iter().flat_map(IndexMap::keys));
            keys.filter_map(|key| Some((key, super::parse::unquote(self.get(name, key)?.text.trim())))).collect()
        };
        self.0.iter().map(|(name, own)| (name, options(name, own))).collect()
    }

    /// Every section that exists inherits the keys of `[DEFAULT]`.
    pub fn get(&self, section: &str, key: &str) -> Option<&Entry> {
        self.0.get(section)?.get(key).or_else(|| self.0.get("DEFAULT")?.get(key))
    }
}

/// What is wrong with a line.
#[derive(Debug, thiserror::Error)]
pub(super) enum Malformed {
    #[error("the section [{0}] appears twice")]
    SectionTwice(String),
    #[error("a setting must follow a section's name, such as [defaults]")]
    NoSection,
    #[error("expected `name = value`")]
    NoPair,
    #[error("lines must end with LF or CRLF, not with CR alone")]
    LoneReturn,
    #[error("`{0}` is already set on line {1}")]
    KeyTwice(String, usize),
}

/// `#` starts a comment only at the start of a line; `;` also after white space.
fn without_comment(line: &str) -> &str {
    if line.trim_start().starts_with('#') {
        return "";
    }
    let starts_comment = |at: &usize| line[..*at].chars().next_back().is_none_or(char::is_whitespace);
    line.match_indices(';').map(|(at, _)| at).find(starts_comment).map_or(line, |at| &line[..at])
}
