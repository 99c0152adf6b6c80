//! A lookup's options, given as keywords or as `name=value` inside a term.

use playbox_value::key_value::split_key_values;
use playbox_value::{Args, Error, Map, Result, Value};

use crate::filters::numbers::to_integer;
use crate::jinja::support::{given, string};

#[derive(Clone)]
pub struct Options(Map);

impl Options {
    /// As in Ansible, keywords that the lookup does not know are left unread.
    pub fn new(args: &Args) -> Options {
        Options(args.keywords.iter().cloned().collect())
    }

    /// Lays a term's own options over these, and returns the words of it that are not options.
    pub fn with_term(&self, term: &str, known: &[&str]) -> Result<(String, Options)> {
        let (mut words, mut options) = (String::new(), self.clone());
        for (name, value) in split_key_values(term, false).map_err(|error| Error::new(error.to_string()))? {
            match name.as_str() {
                "_raw_params" => words = value,
                _ if known.contains(&name.as_str()) => options.set(&name, value),
                _ => return Err(Error::new(format!("'{name}' is not a valid option")).suggest(&name, known)),
            }
        }
        Ok((words, options))
    }

    pub fn set(&mut self, name: &str, value: impl Into<Value>) {
        self.0.insert(name, value);
    }

    pub fn get(&self, name: &str) -> Option<&Value> {
        given(self.0.get(name))
    }

    pub fn text(&self, name: &str, default: &str) -> String {
        self.get(name).map_or_else(|| default.to_owned(), Value::to_string)
    }

    pub fn flag(&self, name: &str, default: bool) -> bool {
        self.get(name).map_or(default, |value| value.to_boolean().unwrap_or(false))
    }

    pub fn integer(&self, name: &str) -> Result<Option<i128>> {
        let invalid = |error: Error| error.context(format_args!("the option '{name}' has an invalid value"));
        self.get(name).map(to_integer).transpose().map_err(invalid)
    }

    pub fn count(&self, name: &str, default: usize) -> Result<usize> {
        let count = self.integer(name)?.map_or(Ok(default), usize::try_from);
        count.map_err(|_| Error::new(format!("{name} must not be negative")))
    }
}

pub fn text_terms(args: &Args) -> Result<Vec<&str>> {
    args.positional.iter().map(string).collect()
}

/// One result for each term.
pub fn each_term(args: &Args, look_up: impl FnMut(&str) -> Result<Value>) -> Result<Vec<Value>> {
    text_terms(args)?.into_iter().map(look_up).collect()
}

/// Any number of results for each term.
pub fn all_terms(args: &Args, look_up: impl FnMut(&str) -> Result<Vec<Value>>) -> Result<Vec<Value>> {
    Ok(text_terms(args)?.into_iter().map(look_up).collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
}
