//! Jinja as ansible-core runs it, with its filters, tests and lookups.
//!
//! Make one [`Engine`] for a run, and a [`Scope`] from it for each set of [`Variables`].

mod builtin;
pub mod controller;
mod filters;
mod jinja;
pub mod lookups;
mod predicates;

pub use jinja::*;
