//! Ansible's language: YAML, values, Jinja, variables, vault, inventory and playbooks.

pub mod activity;
pub mod config;
pub mod controller;
pub mod diagnostic;
pub mod expand;
pub mod fact_cache;
mod filters;
pub mod inventory;
pub mod json;
pub mod limits;
pub mod lookups;
pub mod playbook;
mod predicates;
pub mod python;
pub mod template;
pub mod value;
pub mod vault;
pub mod yaml;

pub use diagnostic::{Diagnostic, Error, ErrorKind, Result, Severity, Source, Span};
pub use value::{List, Map, Text, Value};
