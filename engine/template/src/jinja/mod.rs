//! Jinja as ansible-core runs it, with Python's semantics and native types.

mod budget;
mod compile;
mod deferral;
mod engine;
mod files;
mod foreign;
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
pub mod support;
mod syntax;
#[cfg(test)]
mod tests;
mod variables;

pub use compile::{Hyphen, Name, Usage, check, check_expression, check_file};
pub use engine::{Engine, Vaults};
pub use foreign::{Foreign, ForeignPlugin, Kind};
pub use format::percent_format;
pub use library::{Filter, Library, Lookup, Plugin, Plugins, Takes, Test};
pub use methods::splitlines;
pub(crate) use methods::strptime;
pub use options::Options;
pub(crate) use output::materialise;
pub use scope::Scope;
pub use syntax::is_space;
pub use variables::{Overlay, Variables};

/// Whether a condition is wrapped in delimiters, rather than being a bare expression.
fn is_whole_template(text: &str) -> bool {
    let text = text.trim();
    ["{{", "{%", "{#"].iter().any(|opener| text.starts_with(opener))
        && ["}}", "%}", "#}"].iter().any(|closer| text.ends_with(closer))
}
