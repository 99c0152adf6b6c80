//! `pattern`, `hashing` and `yaml`: pure functions that run on the controller, to keep modules small.

use std::sync::Arc;
use std::time::Duration;

use playbox_pattern::{Flags, Match, Pattern};

use super::convert::Convert;
use super::wit::hashing;
use super::wit::pattern::{self, Groups};
use super::wit::types::{Algorithm, Error, ErrorKind};
use super::{Answer, Call, Gate};
use crate::Stop;
use crate::guest::Guest;

/// Gives the module a pattern's fault as its answer.
macro_rules! valid {
    ($result:expr) => {
        match $result {
            Ok(value) => value,
            Err(error) => return Ok(Err(Error { kind: ErrorKind::Invalid, message: error.to_string(), code: None })),
        }
    };
}

fn compile(pattern: &str) -> playbox_pattern::Result<Arc<Pattern>> {
    playbox_pattern::compile(pattern, Flags::default())
}

fn groups(found: &Match) -> Groups {
    found.spans().map(|span| span.map(|span| (span.start as u32, span.end as u32))).collect()
}

fn at_most(limit: u32) -> usize {
    if limit == 0 { usize::MAX } else { limit as usize }
}

impl Gate {
    /// Counts a helper's work as the module's own. It is called for each step, and reads the clock at some.
    fn work(&mut self, step: usize) -> Result<(), Stop> {
        if !step.is_multiple_of(32) {
            return Ok(());
        }
        self.check_cancelled()?;
        self.allowance.charge(Duration::MAX)
    }

    /// Each reference to a group may repeat the whole match.
    fn admit_expansion(&self, references: usize, matched: usize) -> Result<(), Stop> {
        if self.builtin { Ok(()) } else { self.admit_size(references.saturating_mul(matched)) }
    }
}

fn longest_group(found: &Match) -> usize {
    found.spans().flatten().map(|span| span.len()).max().unwrap_or_default()
}

impl pattern::Host for Gate {
    fn find(&mut self, pattern: String, text: Vec<u8>, limit: u32) -> Answer<Vec<Groups>> {
        let pattern = valid!(compile(&pattern));
        let size = size_of::<Groups>() + (pattern.group_count() + 1) * size_of::<Option<(u32, u32)>>();
        let mut found = Vec::new();
        for each in pattern.matches(&text).take(at_most(limit)) {
            self.work(found.len())?;
            found.push(groups(&valid!(each)));
            self.admit_size(found.len() * size)?;
        }
        Ok(Ok(found))
    }

    fn matching_lines(&mut self, pattern: String, text: Vec<u8>) -> Answer<Vec<u32>> {
        let pattern = valid!(compile(&pattern));
        let mut numbers = Vec::new();
        let unended = (!text.is_empty() && !text.ends_with(b"\n")).then_some(text.len());
        let mut start = 0;
        for (number, end) in (0..).zip(memchr::memchr_iter(b'\n', &text).map(|end| end + 1).chain(unended)) {
            let line = &text[std::mem::replace(&mut start, end)..end];
            self.work(number as usize)?;
            if valid!(pattern.is_found(line)) {
                numbers.push(number);
            }
        }
        Ok(Ok(numbers))
    }

    fn matching(&mut self, pattern: String, texts: Vec<String>) -> Answer<Vec<bool>> {
        let pattern = valid!(compile(&pattern));
        let mut found = Vec::with_capacity(texts.len());
        for text in &texts {
            self.work(found.len())?;
            found.push(valid!(pattern.is_found(text)));
        }
        Ok(Ok(found))
    }

    fn substitute(&mut self, pattern: String, template: String, text: Vec<u8>, limit: u32) -> Answer<(Vec<u8>, u32)> {
        let pattern = valid!(compile(&pattern));
        let (references, template) =
            (template.matches('\\').count(), valid!(pattern.template(playbox_spelling::bytes(&template))));
        let (mut result, mut copied, mut count) = (Vec::with_capacity(text.len()), 0, 0);
        // Not `Pattern::substitute`, because the size must be checked as the result grows.
        for found in pattern.matches(&text).take(at_most(limit)) {
            let found = valid!(found);
            self.work(count as usize)?;
            self.admit_expansion(references, longest_group(&found))?;
            result.extend(&text[copied..found.span().start]);
            result.extend(template.expand(&found, &text));
            self.admit_size(result.len())?;
            (copied, count) = (found.span().end, count + 1);
        }
        result.extend(&text[copied..]);
        Ok(Ok((result, count)))
    }

    fn expand(&mut self, pattern: String, template: String, text: Vec<u8>) -> Answer<Option<Vec<u8>>> {
        let pattern = valid!(compile(&pattern));
        let (references, template) =
            (template.matches('\\').count(), valid!(pattern.template(playbox_spelling::bytes(&template))));
        let Some(found) = valid!(pattern.search(&text)) else { return Ok(Ok(None)) };
        self.work(0)?;
        self.admit_expansion(references, longest_group(&found))?;
        Ok(Ok(Some(template.expand(&found, &text))))
    }

    fn from_wildcard(&mut self, wildcard: String) -> Call<String> {
        Ok(format!(r"\A(?:{})", playbox_pattern::glob_to_regex(&wildcard)))
    }
}

impl super::wit::yaml::Host for Gate {
    fn parse(&mut self, text: String) -> Answer<String> {
        // Parsed, it takes many times its size.
        self.admit_size(text.len().saturating_mul(32))?;
        let documents = valid!(playbox_value::yaml::load_all(&text));
        self.work(0)?;
        Ok(Ok(documents.iter().map(|document| document.to_json()).collect::<serde_json::Value>().to_string()))
    }
}

impl hashing::Host for Gate {
    fn digest(&mut self, algorithm: Algorithm, data: Vec<u8>) -> Call<String> {
        let digest = playbox_agent::digest(algorithm.convert(), &mut data.as_slice())?;
        self.work(0)?;
        Ok(digest)
    }
}
