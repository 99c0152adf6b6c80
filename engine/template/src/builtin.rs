//! Gathers the built-in filters, tests and lookups.

use std::sync::Arc;

use crate::controller::Unrestricted;
use crate::jinja::{Engine, Library};
use crate::{filters, lookups, predicates};

impl Library {
    /// All that need nothing of a project.
    pub fn builtin() -> Library {
        let mut library = Library::default();
        filters::register(&mut library);
        predicates::register(&mut library);
        lookups::register(&mut library);
        library
    }
}

impl Default for Engine {
    fn default() -> Engine {
        Engine::new(Arc::new(Unrestricted::default()), Library::builtin())
    }
}
