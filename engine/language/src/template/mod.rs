//! Jinja as ansible-core runs it, with Python's semantics and native types.
//!
//! Make one [`Engine`] for a run, and a [`Scope`] from it for each set of [`Variables`].

#![allow(dead_code)]

mod args;
mod compile;
mod engine;
mod library;
mod options;
mod scope;
mod variables;

pub use args::Args;
pub(crate) use compile::Compiled;
pub use compile::{Name, Usage, check, check_expression, check_file};
pub use engine::{Engine, Secrets, WarningSink};
pub use library::{Filter, Library, Lookup, Plugin, Plugins, Takes, Test};
pub use options::Options;
pub use scope::Scope;
pub use variables::{Overlay, Variables};

/// Whether a string would be a template if it were trusted.
pub fn has_jinja(text: &str) -> bool {
    let opens_tag = |(at, _): (usize, &str)| matches!(text.as_bytes().get(at + 1), Some(b'{' | b'%' | b'#'));
    text.match_indices('{').any(opens_tag) || text.starts_with("#jinja2:")
}
