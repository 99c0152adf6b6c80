//! Jinja's grammar: text to tokens to a tree.
//!
//! This is not minijinja's parser because Ansible changes the language below the tree: backslashes
//! are literal in some strings, `#jinja2:` headers and newline conversion act on the text, and real
//! templates hold no-break spaces and bare tuples. A tree that owns its data can also be cached on
//! the string that it came from.

pub mod ast;
mod expression;
mod lexer;
mod literal;
mod parser;
mod statement;

pub use lexer::Flavour;
pub use literal::{is_space, unescape};
pub use parser::{Mention, Parsed, Role, parse};

use std::ops::Range;

/// Bytes of a template's text.
pub type Place = Range<usize>;

/// A syntax error, before its place is mapped to a file.
pub struct Fault {
    pub error: playbox_value::Error,
    pub place: Place,
}

type Parse<T> = Result<T, Box<Fault>>;

fn fault(message: impl std::fmt::Display, place: Place) -> Box<Fault> {
    Box::new(Fault { error: playbox_value::Error::syntax(format!("Syntax error in template: {message}")), place })
}
