//! Ansible's language: YAML, values, Jinja, variables, vault, inventory and playbooks.

pub mod vault;

pub mod config;
pub mod controller;
pub mod diagnostic;
pub mod inventory;
pub mod limits;
pub mod playbook;
pub mod template;
pub mod value;
pub mod yaml;

pub use diagnostic::{Diagnostic, Error, ErrorKind, Result, Severity, Source, Span};
pub use value::{List, Map, Text, Value};
