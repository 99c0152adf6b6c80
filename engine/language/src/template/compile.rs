//! Compiles templates, once each, and reports what they use.

use std::sync::Arc;

use super::Options;
use crate::{Result, Source, Span, Value, bail};

#[derive(Default)]
pub(crate) struct Compiled {}

pub(super) struct Template;

impl Template {
    pub fn from_file(_source: &Arc<Source>, _options: &Options) -> Result<Arc<Template>> {
        bail!("this build cannot compile templates")
    }
}

/// A name that a template mentions.
#[derive(Clone, Debug)]
pub struct Name {
    pub name: String,
    pub span: Span,
}

/// What a template refers to.
#[derive(Clone, Debug, Default)]
pub struct Usage {
    pub variables: Vec<Name>,
    pub filters: Vec<Name>,
    pub tests: Vec<Name>,
    pub lookups: Vec<Name>,
}

/// Compiles every template in a value without rendering any.
pub fn check(_value: &Value) -> Result<Usage> {
    Ok(Usage::default())
}

/// Compiles a bare expression or condition without evaluating it.
pub fn check_expression(_value: &Value) -> Result<Usage> {
    Ok(Usage::default())
}

/// Compiles a template file without rendering it.
pub fn check_file(_source: &Arc<Source>, _options: &Options) -> Result<Usage> {
    Ok(Usage::default())
}
