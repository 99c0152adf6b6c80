//! `pattern`, `hashing` and `yaml`: pure functions that run on the controller, to keep modules small.

use std::sync::Arc;

use playbox_pattern::{Flags, Match, Pattern};

use super::convert::Convert;
use super::wit::hashing;
use super::wit::pattern::{self, Groups};
use super::wit::types::{Algorithm, Error, ErrorKind};
use super::{Answer, Call, Gate};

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

impl pattern::Host for Gate {
    fn find(&mut self, pattern: String, text: Vec<u8>, limit: u32) -> Answer<Vec<Groups>> {
        let pattern = valid!(compile(&pattern));
        let size = size_of::<Groups>() + (pattern.group_count() + 1) * size_of::<Option<(u32, u32)>>();
        let mut found = Vec::new();
        for each in pattern.matches(&text).take(at_most(limit)) {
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
            if number % 1024 == 0 {
                self.check_cancelled()?;
            }
            if valid!(pattern.is_found(line)) {
                numbers.push(number);
            }
        }
        Ok(Ok(numbers))
    }

    fn matching(&mut self, pattern: String, texts: Vec<String>) -> Answer<Vec<bool>> {
        let pattern = valid!(compile(&pattern));
        Ok(Ok(valid!(texts.iter().map(|text| pattern.is_found(text)).collect::<Result<_, _>>())))
    }

    fn substitute(&mut self, pattern: String, template: String, text: Vec<u8>, limit: u32) -> Answer<(Vec<u8>, u32)> {
        let pattern = valid!(compile(&pattern));
        let template = valid!(pattern.template(&template));
        let (mut result, mut copied, mut count) = (Vec::with_capacity(text.len()), 0, 0);
        // Not `Pattern::substitute`, because the size must be checked as the result grows.
        for found in pattern.matches(&text).take(at_most(limit)) {
            let found = valid!(found);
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
        let template = valid!(pattern.template(&template));
        Ok(Ok(valid!(pattern.search(&text)).map(|found| template.expand(&found, &text))))
    }

    fn from_wildcard(&mut self, wildcard: String) -> Call<String> {
        Ok(format!(r"\A(?:{})", playbox_pattern::glob_to_regex(&wildcard)))
    }
}

impl super::wit::yaml::Host for Gate {
    fn parse(&mut self, text: String) -> Answer<String> {
        let documents = valid!(playbox_language::yaml::load_all(&text));
        Ok(Ok(documents.iter().map(|document| document.to_json()).collect::<serde_json::Value>().to_string()))
    }
}

impl hashing::Host for Gate {
    fn digest(&mut self, algorithm: Algorithm, data: Vec<u8>) -> Call<String> {
        Ok(playbox_agent::digest(algorithm.convert(), &mut data.as_slice())?)
    }
}
