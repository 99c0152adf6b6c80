//! Regular expressions in Python's dialect.
//!
//! A pattern is checked by the rules of Python's `re` and rewritten for `fancy-regex`. Subjects are
//! bytes, usually UTF-8: each byte that is not counts as one character and survives unchanged. All
//! positions are byte offsets.

mod glob;
mod pattern;
mod subject;
#[cfg(test)]
mod tests;
mod translate;

use std::collections::HashMap;
use std::sync::{Arc, LazyLock, PoisonError, RwLock};

pub use glob::{fnmatch, glob_to_regex};
pub use pattern::{Match, Matches, Pattern, Template};

/// Python's `re` flags.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Flags {
    pub ignore_case: bool,
    pub multiline: bool,
    pub dot_all: bool,
    pub verbose: bool,
    pub ascii: bool,
    /// Behave as a Python `bytes` pattern: every byte is one character, and classes are ASCII.
    pub bytes: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// `position` counts characters from zero.
    #[error("invalid regular expression: {reason} at position {position}")]
    Syntax { reason: String, position: usize },
    #[error("invalid replacement: {0}")]
    Replacement(String),
    #[error("the regular expression cannot be compiled: {0}")]
    Unsupported(String),
    #[error("the regular expression backtracks too much on this text")]
    TooMuchBacktracking,
}

pub type Result<T> = std::result::Result<T, Error>;

const CACHED_PATTERNS: usize = 1024;

type Cache = HashMap<Flags, HashMap<Box<str>, Arc<Pattern>>>;
static CACHE: LazyLock<RwLock<Cache>> = LazyLock::new(RwLock::default);

/// Compiles a pattern, or finds it in the process-wide cache.
pub fn compile(source: &str, flags: Flags) -> Result<Arc<Pattern>> {
    let cache = CACHE.read().unwrap_or_else(PoisonError::into_inner);
    if let Some(pattern) = cache.get(&flags).and_then(|patterns| patterns.get(source)) {
        return Ok(pattern.clone());
    }
    drop(cache);
    let pattern = Arc::new(Pattern::new(source, flags)?);
    let mut cache = CACHE.write().unwrap_or_else(PoisonError::into_inner);
    let patterns = cache.entry(flags).or_default();
    if patterns.len() >= CACHED_PATTERNS {
        patterns.clear();
    }
    patterns.insert(source.into(), pattern.clone());
    Ok(pattern)
}

/// Python's `re.escape`.
pub fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        if "()[]{}?*+-|^$\\.&~# \t\n\r\x0b\x0c".contains(character) {
            escaped.push('\\');
        }
        escaped.push(character);
    }
    escaped
}
