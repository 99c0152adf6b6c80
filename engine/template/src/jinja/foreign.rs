//! Plug-ins that were written for Ansible, as far as the engine must know them to choose between those and its own.

use std::any::Any;
use std::path::PathBuf;
use std::sync::Arc;

use playbox_context::Context;
use playbox_value::Result;

use super::{Filter, Lookup, Test};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Filter,
    Test,
    Lookup,
    Inventory,
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Filter => "filter",
            Self::Test => "test",
            Self::Lookup => "lookup",
            Self::Inventory => "inventory",
        }
    }
}

#[derive(Clone)]
pub struct ForeignPlugin {
    pub kind: Kind,
    /// In full, unless it is the project's own.
    pub name: String,
    /// Where it is, if it is the project's own.
    pub folder: Option<PathBuf>,
}

/// Finds such plug-ins, and makes them callable if they may run.
pub trait Foreign: Any + Send + Sync {
    /// The project's own plug-in of this name, which goes before a built-in one.
    fn own_plugin(&self, kind: Kind, name: &str) -> Option<ForeignPlugin>;
    /// For a name that playbox has nothing under.
    fn other_plugin(&self, kind: Kind, name: &str) -> Option<ForeignPlugin>;
    /// The names that a collection redirects this one of its own to, in order.
    fn aliases(&self, kind: Kind, name: &str) -> Vec<String>;
    fn filter(self: Arc<Self>, plugin: ForeignPlugin, context: &Context) -> Result<Filter>;
    fn test(self: Arc<Self>, plugin: ForeignPlugin, context: &Context) -> Result<Test>;
    fn lookup(self: Arc<Self>, plugin: ForeignPlugin, context: &Context) -> Result<Lookup>;
}
