//! The arguments of a call, and Python's rules for matching them to parameters.

use crate::{Error, Result, Text, Value, bail};

/// A filter's or a test's input is not among its arguments.
#[derive(Clone, Debug, Default)]
pub struct Args {
    pub positional: Vec<Value>,
    pub keywords: Vec<(Text, Value)>,
}

impl Args {
    pub fn new(positional: impl IntoIterator<Item = Value>) -> Args {
        Args { positional: positional.into_iter().collect(), keywords: Vec::new() }
    }

    pub fn keyword(&self, name: &str) -> Option<&Value> {
        self.keywords.iter().find(|(key, _)| key == name).map(|(_, value)| value)
    }

    /// Removes a keyword argument and returns it.
    pub fn take(&mut self, name: &str) -> Option<Value> {
        let index = self.keywords.iter().position(|(key, _)| key == name)?;
        Some(self.keywords.remove(index).1)
    }

    /// One slot for each parameter, filled by position or by name. Anything left over is an error.
    ///
    /// `let [width, first] = args.bind(["width", "first"])?;`
    pub fn bind<const N: usize>(&self, parameters: [&str; N]) -> Result<[Option<&Value>; N]> {
        if self.positional.len() > N {
            bail!("takes at most {N} argument{}, but got {}", if N == 1 { "" } else { "s" }, self.positional.len());
        }
        let mut slots = std::array::from_fn(|index| self.positional.get(index));
        for (name, value) in &self.keywords {
            let Some(index) = parameters.iter().position(|parameter| name == parameter) else {
                return Err(
                    Error::new(format!("got an unexpected keyword argument '{name}'")).suggest(name, parameters)
                );
            };
            if slots[index].replace(value).is_some() {
                bail!("got more than one value for the argument '{name}'");
            }
        }
        Ok(slots)
    }

    /// As [`Args::bind`], when every parameter is required.
    pub fn require<const N: usize>(&self, parameters: [&str; N]) -> Result<[&Value; N]> {
        let slots = self.bind(parameters)?;
        match slots.iter().position(Option::is_none) {
            Some(missing) => bail!("the argument '{}' is missing", parameters[missing]),
            None => Ok(slots.map(|slot| slot.unwrap_or(&Value::None))),
        }
    }

    /// Positional arguments, then the values of keyword ones.
    pub fn values(&self) -> impl Iterator<Item = &Value> {
        self.positional.iter().chain(self.keywords.iter().map(|(_, value)| value))
    }

    /// Adds a dictionary's entries as keyword arguments: Python's `**entries`.
    pub fn with_keywords(mut self, entries: &Value) -> Result<Args> {
        let Some(entries) = entries.to_map() else { bail!("expected a dictionary, not {}", entries.type_name()) };
        for (name, value) in entries {
            let Some(name) = name.as_text() else { bail!("the names of arguments must be strings") };
            self.keywords.push((name.clone(), value));
        }
        Ok(self)
    }

    pub fn try_map(&self, mut change: impl FnMut(&Value) -> Result<Value>) -> Result<Args> {
        Ok(Args {
            positional: self.positional.iter().map(&mut change).collect::<Result<_>>()?,
            keywords: self
                .keywords
                .iter()
                .map(|(name, value)| Ok((name.clone(), change(value)?)))
                .collect::<Result<_>>()?,
        })
    }
}
