//! Jinja as ansible-core runs it, with Python's semantics and native types.
//!
//! Make one [`Engine`] for a run, and a [`Scope`] from it for each set of [`Variables`].

mod args;
mod budget;
mod compile;
mod deferral;
mod engine;
mod files;
mod format;
mod interpreter;
mod library;
pub(crate) mod markup;
mod methods;
pub mod operators;
mod options;
mod output;
mod plugins;
mod scope;
mod secrets;
mod syntax;
#[cfg(test)]
mod tests;
pub mod trial;
mod variables;

pub use args::Args;
pub use budget::{check_items, check_text};
pub(crate) use compile::Compiled;
pub use compile::{Hyphen, Name, Usage, check, check_expression, check_file};
pub use engine::{Engine, SecretSink, Secrets, WarningSink};
pub use format::percent_format;
pub use library::{Filter, Library, Lookup, Plugin, Plugins, Takes, Test};
pub use methods::{sort_by, splitlines};
pub use options::Options;
pub(crate) use output::materialise;
pub use scope::Scope;
pub use secrets::is_password_variable;
pub use syntax::is_space;
pub use variables::{Overlay, Variables};

/// Whether a string would be a template if it were trusted.
pub fn has_jinja(text: &str) -> bool {
    let opens_tag = |(at, _): (usize, &str)| matches!(text.as_bytes().get(at + 1), Some(b'{' | b'%' | b'#'));
    text.match_indices('{').any(opens_tag) || text.starts_with("#jinja2:")
}

/// Whether a condition is wrapped in delimiters, rather than being a bare expression.
fn is_whole_template(text: &str) -> bool {
    let text = text.trim();
    ["{{", "{%", "{#"].iter().any(|opener| text.starts_with(opener))
        && ["}}", "%}", "#}"].iter().any(|closer| text.ends_with(closer))
}
