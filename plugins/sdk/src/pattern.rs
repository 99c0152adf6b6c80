//! Regular expressions in Python's dialect. The engine runs them, at no round trip.

use std::ops::Range;

use crate::bindings::playbox::module::pattern as wit;
use crate::types::Error;
use crate::{Failure, Result};

/// A pattern, with the parameter to blame if it turns out to be a bad one.
#[derive(Debug, Clone)]
pub struct Pattern {
    parameter: Option<&'static str>,
    source: String,
}

/// The whole match and then each group, as ranges of bytes.
pub type Groups = Vec<Option<Range<usize>>>;

impl Pattern {
    /// One of the module's own patterns.
    pub fn new(source: impl Into<String>) -> Self {
        Self { parameter: None, source: source.into() }
    }

    /// A pattern that the task gave.
    pub fn of(parameter: &'static str, source: impl Into<String>) -> Self {
        Self { parameter: Some(parameter), source: source.into() }
    }

    /// Matches, whole, what a shell wildcard that the task gave matches.
    pub fn wildcard(parameter: &'static str, wildcard: &str) -> Self {
        Self::of(parameter, wit::from_wildcard(wildcard))
    }

    /// Matches what any of several wildcards matches.
    pub fn wildcards(parameter: &'static str, wildcards: impl Iterator<Item = String>) -> Self {
        Self::of(parameter, wildcards.map(|wildcard| wit::from_wildcard(&wildcard)).collect::<Vec<_>>().join("|"))
    }

    /// A pattern that the task gave, which must match from the start, as for Python's `re.match`.
    pub fn at_start(parameter: &'static str, source: &str) -> Self {
        let (flags, rest) = source.split_at(leading_flags(source).len());
        Self::of(parameter, format!(r"{flags}\A(?:{rest})"))
    }

    /// The first match.
    pub fn find(&self, text: &[u8]) -> Result<Option<Groups>> {
        Ok(self.find_up_to(text, 1)?.pop())
    }

    pub fn find_all(&self, text: &[u8]) -> Result<Vec<Groups>> {
        self.find_up_to(text, 0)
    }

    pub fn is_found(&self, text: &[u8]) -> Result<bool> {
        Ok(self.find(text)?.is_some())
    }

    /// The numbers, from 0, of the lines that hold a match.
    pub fn matching_lines(&self, text: &[u8]) -> Result<Vec<usize>> {
        let numbers = wit::matching_lines(&self.source, text).map_err(|error| self.blame(error))?;
        Ok(numbers.into_iter().map(|number| number as usize).collect())
    }

    /// Whether each text holds a match.
    pub fn matching(&self, texts: &[String]) -> Result<Vec<bool>> {
        wit::matching(&self.source, texts).map_err(|error| self.blame(error))
    }

    /// Replaces every match, and says how many there were. `template` may use `\1` and `\g<name>`.
    pub fn substitute(&self, template: &str, text: &[u8]) -> Result<(Vec<u8>, u32)> {
        self.substitute_up_to(template, text, 0)
    }

    /// The same for the first `limit` matches, or with 0, for all.
    pub fn substitute_up_to(&self, template: &str, text: &[u8], limit: u32) -> Result<(Vec<u8>, u32)> {
        wit::substitute(&self.source, template, text, limit).map_err(|error| self.blame(error))
    }

    /// Fills in `template` from the first match.
    pub fn expand(&self, template: &str, text: &[u8]) -> Result<Option<Vec<u8>>> {
        wit::expand(&self.source, template, text).map_err(|error| self.blame(error))
    }

    /// The first `limit` matches, or with 0, all.
    pub fn find_up_to(&self, text: &[u8], limit: u32) -> Result<Vec<Groups>> {
        let found = wit::find(&self.source, text, limit).map_err(|error| self.blame(error))?;
        let range = |span: Option<wit::Span>| span.map(|(start, end)| start as usize..end as usize);
        Ok(found.into_iter().map(|groups| groups.into_iter().map(range).collect()).collect())
    }

    /// Whether the pattern tells the start of the text from that of a line.
    pub(crate) fn names_the_start(&self) -> bool {
        self.source.contains(r"\A") || self.source.contains('^') && !leading_flags(&self.source).contains('m')
    }

    fn blame(&self, error: Error) -> Failure {
        Failure { message: error.message, parameter: self.parameter.map(str::to_owned) }
    }
}

/// The groups of flags that open a pattern, such as `(?i)(?m)`.
pub fn leading_flags(source: &str) -> &str {
    let mut rest = source;
    while let Some((flags, after)) = rest.strip_prefix("(?").and_then(|rest| rest.split_once(')'))
        && flags.bytes().all(|flag| flag.is_ascii_alphabetic())
    {
        rest = after;
    }
    &source[..source.len() - rest.len()]
}

/// The pattern that matches `text` literally.
pub fn escape(text: &str) -> String {
    let special = |character: char| character.is_ascii() && !character.is_ascii_alphanumeric() && character != '_';
    text.chars().flat_map(|character| special(character).then_some('\\').into_iter().chain([character])).collect()
}
