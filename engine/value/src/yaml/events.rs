//! What a document is read as, whether it is YAML or JSON.

use std::ops::Range;

/// Starts a node, or ends a list or a mapping.
pub(super) enum Event {
    Document,
    Alias(String),
    Scalar { properties: Properties, text: String, is_plain: bool },
    List(Properties),
    Map(Properties),
    End,
}

#[derive(Default)]
pub(super) struct Properties {
    pub anchor: Option<String>,
    pub tag: Option<String>,
}

pub(super) struct Fault {
    pub problem: String,
    pub offset: usize,
    /// What was being read, and where that starts.
    pub context: Option<(String, usize)>,
}

/// An event, with the bytes that it was read from.
pub(super) type Step = Result<(Event, Range<usize>), Fault>;

/// The events of `text`, if it is JSON. Not all JSON is YAML to libyaml: pairs of surrogates and long keys are not.
pub(super) fn of_json(text: &str) -> Option<impl Iterator<Item = Step>> {
    serde_json::from_str::<serde::de::IgnoredAny>(text).ok()?;
    let is_between = |next: char| matches!(next, ' ' | '\t' | '\n' | '\r' | ',' | ':');
    let scalar =
        |text: &str, is_plain| Event::Scalar { properties: Properties::default(), text: text.into(), is_plain };
    let mut end = 0;
    let nodes = std::iter::from_fn(move || {
        let rest = text[end..].trim_start_matches(is_between);
        let start = text.len() - rest.len();
        let (event, length) = match rest.chars().next()? {
            '[' => (Event::List(Properties::default()), 1),
            '{' => (Event::Map(Properties::default()), 1),
            ']' | '}' => (Event::End, 1),
            '"' => match crate::json::leading_string(rest) {
                Some((string, length)) => (scalar(&string, false), length),
                None => {
                    return Some(Err(Fault {
                        problem: "half of a surrogate pair".into(),
                        offset: start,
                        context: None,
                    }));
                }
            },
            _ => {
                let length = rest.find(|next| is_between(next) || matches!(next, ']' | '}')).unwrap_or(rest.len());
                (scalar(&rest[..length], true), length)
            }
        };
        end = start + length;
        Some(Ok((event, start..end)))
    });
    Some(std::iter::once(Ok((Event::Document, 0..0))).chain(nodes))
}
